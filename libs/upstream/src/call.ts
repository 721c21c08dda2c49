import { hash } from "node:crypto";
import type { JsonObject } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Era } from "@toolyard/mcp";

/** A series of calls that keeps one connection to each server under `auto` isolation. */
export interface Conversation {
  id: string;
  /** How long a connection is kept with no call. */
  timeoutMs: number;
}

/** What calls and subscriptions have in common: the server, and whom the work is for. */
export interface Usage {
  server: ServerConfig;
  /** Names the caller's `session` connection. */
  affinity: string;
  /** Absent for a lone call. */
  conversation?: Conversation;
  /** Changes whenever the conversation is given to a process anew, so that an old connection is not resumed. */
  placementId?: string;
  /** Whose folder the server gets, and whose share of the connections this uses. */
  person: string;
  /** The era to try first. The default is the one that the server was last found to speak. */
  era?: Era;
  /** Whether the team's credentials are masked in what the server says. */
  masksCredentials?: boolean;
}

/** One request to one server, under the server's own names. Plain JSON, so that it can be queued. */
export interface Call extends Usage {
  method: string;
  params: JsonObject;
  requestId?: string;
  /** Whether it is known to leave no state behind. */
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

export interface Subscription extends Usage {
  uri: string;
}

/** The first notification of a subscription: from here on, updates flow. */
export const SUBSCRIBED = "notifications/subscriptions/acknowledged";

/** A conversation's name may hold a session's id, so other processes and the store get only this. */
export function conversationIdOf(name: string): string {
  return hash("sha256", name, "base64url");
}

/** The conversation whose connection the work uses, if its server keeps one. */
export function conversationOf({ server, conversation }: Usage): Conversation | undefined {
  return server.isolation === "auto" ? conversation : undefined;
}

/** Whether the caller's next call, too, must reach the connection that this work uses. */
export function keepsConnection(usage: Usage): boolean {
  return usage.server.isolation === "session" || conversationOf(usage) !== undefined;
}
