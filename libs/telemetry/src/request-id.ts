import { randomUUID } from "node:crypto";

export const REQUEST_ID = "x-request-id";

/** The id that a proxy or an earlier hop gave the request, if it is fit for a log. Else a new one. */
export function requestIdIn(header: unknown): string {
  return typeof header === "string" && /^[\w.:=-]{1,64}$/.test(header) ? header : randomUUID();
}
