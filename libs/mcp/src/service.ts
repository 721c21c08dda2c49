import type { JsonObject } from "@toolyard/base";
import type { ListKind } from "./eras.ts";
import type { Notification } from "./messages.ts";
import type { Round } from "./questions.ts";

/** The way back to whoever is waiting for a call. */
export interface CallerChannel {
  /** Aborts on cancellation and at the deadline; its reason is the call's error. */
  signal: AbortSignal;
  notify(notification: Notification): void;
  /** Resolves with the answers, by the round's keys. `signal` withdraws the questions. */
  ask(round: Round, signal: AbortSignal): Promise<JsonObject>;
}

/** A legacy client's session, which is the same on every replica. */
export interface CallerSession {
  /** The JSON value that the service keeps in it, as of this request's start. */
  state: unknown;
  /** Atomic. `change` is given the latest state, and runs again if another request gets in first. */
  change(change: (state: unknown) => unknown): Promise<void>;
  /** Sends on the session's stream or, where it has none, ahead of this request's result. */
  notify(notification: Notification): Promise<void>;
}

/** Who makes a request and what their client can do, whichever door and era it came by. */
export interface Caller extends CallerChannel {
  /** Whose `session` connections to use: the MCP session where there is one, else the token. */
  affinity: string;
  /** Names the request in the logs of every process that it passes. */
  requestId: string;
  session?: CallerSession;
  capabilities: JsonObject;
  /** The least severe log messages wanted. Absent means none; "default" leaves it to the server. */
  logLevel?: string;
  /** Whether the client can take an `input_required` result and retry by itself. */
  retries: boolean;
  /** The request's `Mcp-Param-*` headers, in the era that has them. */
  paramHeaders?: Record<string, string>;
  abort(reason: Error): void;
}

export interface Description {
  capabilities: JsonObject;
  instructions?: string;
}

/** What an endpoint serves to one principal on one route. It knows nothing of eras or HTTP. */
export interface Service {
  /** Names the principal and the route. Sessions and request states are valid for one owner only. */
  owner: string;
  /** The affinity of requests that have no session. */
  affinity: string;
  requestId: string;
  describe(): Promise<Description>;
  handle(method: string, params: JsonObject, caller: Caller): Promise<JsonObject>;
  /** Returns the function that stops watching. */
  watchLists(listener: (kind: ListKind) => void): () => void;
  /** Resolves once updates flow, which they do until the signal aborts. */
  subscribe(uri: string, affinity: string, line: Pick<CallerChannel, "signal" | "notify">): Promise<void>;
}
