export { Failure, isFailure, messageOf, RateLimited } from "./errors.ts";
export { InFlight } from "./in-flight.ts";
export { guardJson, MAX_REQUEST_PARTS } from "./json/guard.ts";
export * from "./json/json.ts";
export { isUnsafeInteger, literalOf, rounded, scalarText, unmarkJson } from "./json/marks.ts";
export { canonicalJson, storedJson } from "./json/stored.ts";
export * from "./rpc-error.ts";
export { truncate } from "./truncate.ts";
export * from "./waiting.ts";
