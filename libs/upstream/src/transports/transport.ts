import { Failure, objectOf, parseJson } from "@toolyard/base";
import { ErrorCode, type Id, isId, type Message } from "@toolyard/mcp";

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
  /** Tells the transport of a finished legacy handshake. */
  initialized?(version: string): Promise<void>;
  /** Whether a legacy HTTP server has given it a session. */
  readonly hasSession?: boolean;
  /** The memory that its processes held when they were last measured. */
  readonly memoryBytes?: number;
  /** The last lines that the server printed, with secrets masked. */
  stderr?(): string;
  close(): Promise<void>;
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

/** The server turned the request away, unrun, because it has forgotten the session. */
export class SessionExpired extends Failure {
  constructor(server: string) {
    super("unavailable", `Server "${server}" keeps forgetting its session.`);
  }
}

/** The server was reached, so trying again would get the same answer. */
export class Refused extends Failure {}

/** The server answered with an HTTP error and no JSON-RPC response. */
export class HttpRefusal extends Refused {
  readonly httpStatus: number;

  constructor(server: string, httpStatus: number, detail: string) {
    const hint = httpStatus === 401 || httpStatus === 403 ? ' Check the credentials in its "headers".' : "";
    // A proxy can answer 5xx for a request that went on to run.
    const kind = httpStatus >= 500 ? "outcome_unknown" : "unavailable";
    super(kind, `Server "${server}" answered HTTP ${httpStatus}${detail && `: ${detail}`}.${hint}`);
    this.httpStatus = httpStatus;
  }
}

export function unreadableReply(server: string, why: string): Failure {
  return new Failure("outcome_unknown", `Server "${server}" sent a reply that cannot be read: ${why}.`);
}

/** Servers print banners and send empty events; what is not JSON is simply not a message. */
export function parseOrNothing(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    return error instanceof Failure ? standInFor(text, error) : undefined;
  }
}

/** A response that is over a limit becomes an error, so that its call does not wait for the deadline. */
function standInFor(text: string, { message }: Failure): unknown {
  try {
    const { id, method } = objectOf(JSON.parse(text));
    const error = { code: ErrorCode.internal, message: `The server's reply was refused. ${message}` };
    return method === undefined && isId(id) ? { jsonrpc: "2.0", id, error } : undefined;
  } catch {
    return undefined;
  }
}
