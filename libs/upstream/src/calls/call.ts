import { hash } from "node:crypto";
import { Failure, type JsonObject } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { CallerChannel, Era } from "@toolyard/mcp";
import type { TraceContext } from "@toolyard/telemetry";

/** A series of calls that keeps one connection to each server under `auto` isolation. */
export interface Conversation {
  id: string;
  /** How long an idle connection of the conversation stays open. */
  timeoutMs: number;
}

/** What calls and subscriptions have in common: the server, and the caller that they are made for. */
export interface CallContext {
  server: ServerConfig;
  /** The key of the caller's connection under `session` isolation. */
  affinity: string;
  /** Absent for a call that belongs to no conversation. */
  conversation?: Conversation;
  /** Changes each time the conversation is assigned to a process, so that a stale connection is not reused. */
  placementId?: string;
  /** The person whose folder the server gets, and whose share of the connections is used. */
  person: string;
  /** The era to try first. The default is the one that the server was last found to speak. */
  era?: Era;
  /** Whether the team's credentials are masked in what the server says. */
  masksCredentials?: boolean;
  /** Set if the server may be an MCP App, and the caller cannot show its views. */
  withoutUi?: boolean;
}

/** One request to one server, under the server's own names. Plain JSON, so that it can be queued. */
export interface Call extends CallContext {
  method: string;
  params: JsonObject;
  requestId?: string;
  /** The span under which the call goes on. Absent if the gateway does not trace. */
  parentSpan?: TraceContext;
  /** Jobs give way to calls, whose callers are waiting. */
  isJob?: boolean;
  /** Whether the tool is listed as one that can be called only as a task. */
  needsTask?: boolean;
  /** Whether the call is known to leave no state in the server. */
  isReadOnly?: boolean;
  /** Keeps even a `fresh` server's connection for the affinity's next call, until it is released. */
  pinned?: boolean;
  capabilities: JsonObject;
  logLevel?: string;
  /** Whether the caller can take an `input_required` result and retry by itself. */
  retries: boolean;
  /** `Mcp-Param-*` headers, for a modern HTTP server. */
  headers?: Record<string, string>;
}

export interface Subscription extends CallContext {
  uri: string;
}

export type Subscriber = Pick<CallerChannel, "signal" | "notify">;

/** The first notification of a subscription, which confirms that updates will follow. */
export const SUBSCRIBED = "notifications/subscriptions/acknowledged";

/** A conversation's name may contain a session id, so other processes and the store get only its digest. */
export function conversationIdOf(name: string): string {
  return hash("sha256", name, "base64url");
}

/** The conversation whose connection the work uses, if its server keeps one. */
export function conversationOf({ server, conversation }: CallContext): Conversation | undefined {
  return server.isolation === "auto" ? conversation : undefined;
}

/** Whether the caller's next call, too, must reach the connection that this work uses. */
export function keepsConnection(work: CallContext): boolean {
  return work.server.isolation === "session" || conversationOf(work) !== undefined;
}

export function subscriptionEnded(server: string): Failure {
  return new Failure("unavailable", `Server "${server}" ended a subscription.`);
}
