import type { Allocation, JsonObject } from "@toolyard/base";
import type { ListKind } from "./eras.ts";
import type { Notification } from "./messages.ts";
import type { QuestionBatch } from "./questions.ts";

/** The channel back to the client that is waiting for a call. */
export interface CallerChannel {
  /** Aborts on cancellation and at the deadline; its reason is the call's error. */
  signal: AbortSignal;
  notify(notification: Notification): void;
  /** Resolves with the answers, by the round's keys. `signal` withdraws the questions. */
  ask(round: QuestionBatch, signal: AbortSignal): Promise<JsonObject>;
}

/** A legacy client's session, which is the same on every replica. */
export interface CallerSession {
  /** The JSON value that the service keeps in the session, as it was when this request started. */
  state: unknown;
  /** Updates the state atomically. `change` runs again if another request writes first. */
  change(change: (state: unknown) => unknown): Promise<void>;
  /** Sends on the session's stream or, if the session has no stream, before this request's result. */
  notify(notification: Notification): Promise<void>;
}

/** The sender of a request and what their client can do, for any endpoint and protocol era. */
export interface Caller extends CallerChannel {
  /** The key that selects a `session` connection: the MCP session if there is one, or else the token. */
  affinity: string;
  /** Identifies the request in the logs of every process that handles it. */
  requestId: string;
  session?: CallerSession;
  capabilities: JsonObject;
  /** The name that the client gave itself. */
  clientName?: string;
  /** The least severe log messages wanted. Absent means none; "default" leaves it to the server. */
  logLevel?: string;
  /** Whether the client can take an `input_required` result and retry by itself. */
  canRetryWithInput: boolean;
  /** The request's `Mcp-Param-*` headers, in the era that has them. */
  paramHeaders?: Record<string, string>;
  /** What the request holds in memory. A result counts against it until the client has read it. */
  memory?: Allocation;
  abort(reason: Error): void;
}

export interface ServiceDescription {
  capabilities: JsonObject;
  instructions?: string;
}

/** What an endpoint serves to one principal on one route. It knows nothing of eras or HTTP. */
export interface McpService {
  /** Names the principal and the route. Sessions and request states are valid for one owner only. */
  owner: string;
  /** The affinity of requests that have no session. */
  affinity: string;
  requestId: string;
  /** The request's memory, if it has been admitted already. */
  memory?: Allocation;
  /** Methods outside the specification that the service may send to a modern client during a call. */
  customNotifications?: string[];
  describe(clientName?: string): Promise<ServiceDescription>;
  handle(method: string, params: JsonObject, caller: Caller): Promise<JsonObject>;
  /** Returns the function that stops watching. */
  watchLists(listener: (kind: ListKind) => void): () => void;
  /** Resolves once updates flow, which they do until the signal aborts. */
  subscribe(uri: string, affinity: string, channel: Pick<CallerChannel, "signal" | "notify">): Promise<void>;
}
