export { upToEntries } from "./cache-bound.ts";
export { Counts } from "./counts.ts";
export { Failure, isFailure, messageOf, RateLimited } from "./errors.ts";
export { InFlight } from "./in-flight.ts";
export { parseWithExactIntegers } from "./json/exact-integers.ts";
export { guardJson } from "./json/guard.ts";
export * from "./json/json.ts";
export {
  LARGE_JSON_BYTES,
  type PackedJson,
  packJson,
  parseJsonBytes,
  sumOf,
  unpackJson,
} from "./json/large.ts";
export {
  isUnsafeInteger,
  literalOf,
  NUMBER_MARK,
  rounded,
  STRING_MARK,
  scalarText,
  unmarkJson,
} from "./json/marks.ts";
export { expand, RawJson, rawValuesIn, sizeOf, textBetween } from "./json/raw.ts";
export type { JsonShape } from "./json/scan.ts";
export { canonicalJson, storedJson } from "./json/stored.ts";
export { type Allocation, availableMemory, MIB, mebibytes, memoryBudget } from "./memory/budget.ts";
export { readThrottle, type ThrottledRead } from "./memory/read-throttle.ts";
export * from "./rpc-error.ts";
export { bounded, truncate } from "./truncate.ts";
export * from "./waiting.ts";
