import type { ServerConfig } from "@toolyard/config";
import type { JsonObject } from "@toolyard/protocol";

/** One request to one server, under the server's own names. Plain JSON, so that it can be queued. */
export interface Call {
  server: ServerConfig;
  method: string;
  params: JsonObject;
  requestId?: string;
  /** Names the caller's `session` connection. */
  affinity: string;
  /** Keeps even a `fresh` server's connection for the affinity's next call, until it is released. */
  pinned?: boolean;
  capabilities: JsonObject;
  logLevel?: string;
  /** Whether the caller can take an `input_required` result and retry by itself. */
  retries: boolean;
  /** `Mcp-Param-*` headers, for a modern HTTP server. */
  headers?: Record<string, string>;
}

export interface Subscription {
  server: ServerConfig;
  uri: string;
  affinity: string;
}

/** The first notification of a subscription: from here on, updates flow. */
export const SUBSCRIBED = "notifications/subscriptions/acknowledged";
