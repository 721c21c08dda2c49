import { Failure } from "@toolyard/base";
import type { Target } from "@toolyard/config";
import type { Id, Message } from "@toolyard/mcp";

/** The largest message that a server may send. */
export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

export interface SendOptions {
  /** HTTP headers for this message alone. */
  headers?: Record<string, string>;
  /** Closes the request's own stream, where it has one. */
  signal?: AbortSignal;
}

export interface Transport {
  /** Resolves when the transport has no more to do for the message; for HTTP, when its reply ends. */
  send(message: Message, options: SendOptions): Promise<void> | undefined;
  /** Called when a legacy handshake has agreed on a protocol version. */
  initialized?(version: string): Promise<void>;
  /** Whether a legacy HTTP server keeps a session for the connection. */
  readonly hasSession?: boolean;
  /** The memory of the server's processes at the last measurement. */
  readonly memoryBytes?: number;
  /** What an operator should know about the lists that were last read. */
  readonly notes?: string[];
  /** The last lines that the server printed, with secrets masked. */
  stderr?(): string;
  close(): Promise<void>;
}

/** What a transport may know of its connection. */
export interface ConnectionUse {
  /** Whether calls from different callers may use the connection. */
  readonly isShared: boolean;
  /** What the connection has been used for so far. */
  readonly use: "nothing" | "discovery" | "calls";
}

/** Opens the transports of one server. */
export interface TransportFactory<Resolved extends Target = Target> {
  open(target: Resolved, events: TransportEvents, connection: ConnectionUse): Transport;
  /** The access tokens that it sent recently, and whether they are the team's rather than one person's. */
  readonly auth?: { tokens: string[]; isTeamGrant: boolean };
}

export interface TransportEvents {
  /** `stream` is the request on whose own stream the message came. Returns whether it was JSON-RPC. */
  message(value: unknown, stream?: Id): boolean;
  /** Whether the request is still waiting for its response. */
  awaits(id: Id): boolean;
  /** The server no longer knows the session. */
  expired(): void;
  /** The reason continues the sentence `Server "x" …`. */
  closed(reason: string): void;
}

/** The server refused the request without running it, because it no longer knows the session. */
export class SessionExpired extends Failure {
  constructor(server: string) {
    super("unavailable", `Server "${server}" keeps forgetting its session.`);
  }
}

/** The server was reached, so trying again would get the same answer. */
export class Refused extends Failure {}

/** The server answered with an HTTP error and no JSON-RPC response. */
export class HttpStatusError extends Refused {
  readonly httpStatus: number;

  constructor(server: string, httpStatus: number, detail: string, retryAfterSeconds?: number) {
    const start = `Server "${server}" answered HTTP ${httpStatus}${detail && `: ${detail}`}.`;
    const hint = httpStatus === 401 || httpStatus === 403 ? ' Check the credentials in its "headers".' : "";
    const wait = retryAfterSeconds === undefined ? "" : ` Try again in ${retryAfterSeconds} s.`;
    super(kindOf(httpStatus, retryAfterSeconds), start + hint + wait, retryAfterSeconds);
    this.httpStatus = httpStatus;
  }
}

function kindOf(httpStatus: number, retryAfterSeconds: number | undefined): Failure["kind"] {
  if (httpStatus === 429) return "rate_limited";
  // A proxy can answer 5xx for a request that went on to run, but would not then invite a retry.
  return httpStatus >= 500 && retryAfterSeconds === undefined ? "outcome_unknown" : "unavailable";
}

/** The URL answered as a server of another transport does. */
export class WrongTransport extends Refused {}

export function unreadableReply(server: string, why: string): Failure {
  return new Failure("outcome_unknown", `Server "${server}" sent a reply that cannot be read: ${why}.`);
}
