export { Failure, isFailure, messageOf, RateLimited } from "./errors.ts";
export { InFlight } from "./in-flight.ts";
export { guardJson, MAX_REQUEST_PARTS } from "./json/guard.ts";
export {
  isObject,
  type JsonObject,
  objectOf,
  parseJson,
  parsePayload,
  sortKeys,
  stringifyJson,
  stringOf,
} from "./json/json.ts";
export { isUnsafeInteger, literalOf, rounded, scalarText, unmarkJson } from "./json/marks.ts";
export { digestJson, storedJson } from "./json/stored.ts";
export {
  type ErrorObject,
  isExpected,
  JsonRpcCode,
  methodNotFound,
  type PackedError,
  packError,
  RpcError,
  toErrorObject,
  unpackError,
} from "./rpc-error.ts";
export { truncate } from "./truncate.ts";
export {
  backoffMs,
  type Deferred,
  deferred,
  onAbort,
  pollWithin,
  settlesWithin,
  stopAll,
  unlessAborted,
} from "./waiting.ts";
