import type { JsonObject } from "@toolyard/base";
import type { Call } from "../call.ts";
import type { Connection } from "../connection.ts";

/** The use of a connection, which may still be starting. */
export interface Lease {
  connection: Connection;
  /** Whether the connection ends with the lease. */
  exclusive: boolean;
  /** Takes the steps that a conversation's connection needs around a call. */
  around?(call: Call, signal: AbortSignal, send: () => Promise<JsonObject>): Promise<JsonObject>;
  release(): void;
}
