import type { JsonObject } from "@toolyard/base";
import type { Call } from "../calls/call.ts";
import type { Connection } from "../client/connection.ts";

/** The use of a connection, which may still be starting. */
export interface Lease {
  connection: Connection;
  /** Whether the connection ends with the lease. */
  exclusive?: boolean;
  /** Wraps a call in the checks that a conversation's connection needs. */
  around?(call: Call, signal: AbortSignal, send: () => Promise<JsonObject>): Promise<JsonObject>;
  release(): void;
}
