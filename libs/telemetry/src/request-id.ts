import { randomUUID } from "node:crypto";

export const REQUEST_ID = "x-request-id";

/** The id that a proxy or an earlier hop gave the request, if it is safe to log, or else a new id. */
export function requestIdIn(header: unknown): string {
  return typeof header === "string" && /^[\w.:=-]{1,64}$/.test(header) ? header : randomUUID();
}
