export { bodyTooLarge, MAX_BODY_BYTES } from "./endpoint/body.ts";
export { Endpoint } from "./endpoint/endpoint.ts";
export { affinityOf as sessionAffinityOf } from "./endpoint/legacy/sessions.ts";
export {
  type Era,
  type Implementation,
  LATEST_LEGACY_VERSION,
  LIST_KINDS,
  type ListKind,
  Meta,
  MODERN_VERSION,
  withoutHop,
} from "./eras.ts";
export {
  ErrorCode,
  Failure,
  isFailure,
  levelOf,
  messageOf,
  methodNotFound,
  type PackedError,
  packError,
  RateLimited,
  RpcError,
  toErrorObject,
  unpackError,
  withStoreFailure,
} from "./errors.ts";
export { InFlight } from "./in-flight.ts";
export {
  isObject,
  type JsonObject,
  objectOf,
  parseJson,
  parsePayload,
  sortKeys,
  stringifyJson,
  stringOf,
} from "./json.ts";
export { guardJson, MAX_REQUEST_PARTS } from "./json-guard.ts";
export { literalOf, rounded, scalarText, unmarkJson } from "./json-marks.ts";
export { digestJson, storedJson } from "./json-stored.ts";
export { Listener, type Upgrades } from "./listener.ts";
export { isAtLeast, isLogLevel } from "./log-levels.ts";
export {
  errorOf,
  type Id,
  isId,
  isMessage,
  isRequest,
  isResponse,
  type Message,
  type Notification,
  type Request,
  type Response,
} from "./messages.ts";
export { checkParamHeaders, paramHeaders, standardHeaders } from "./mirrored-headers.ts";
export { createMonitor, type Monitored } from "./monitor.ts";
export { missingCapabilities, type Question } from "./questions.ts";
export {
  HUB_HEADER,
  type HubWord,
  hubHeader,
  hubWordIn,
  REFERRAL,
  REVIEW,
  type Referral,
  referralIn,
  referralResult,
} from "./referrals.ts";
export type { Caller, CallerSession, Description, Line, Service } from "./service.ts";
export { startOf } from "./start-of.ts";
export { Declined, type Desk, type Exchange, Gone, Switchboard } from "./switchboard.ts";
export { parseArguments, schemaOf } from "./tool-arguments.ts";
export { failedResult, textResult, textsIn } from "./tool-results.ts";
export {
  backoffMs,
  deferred,
  onAbort,
  pollWithin,
  settlesWithin,
  unlessAborted,
} from "./waiting.ts";
