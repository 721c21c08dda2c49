export { McpEndpoint } from "./endpoint/endpoint.ts";
export { bodyTooLarge, MAX_BODY_BYTES } from "./endpoint/http/body.ts";
export { sessionAffinityOf } from "./endpoint/state/sessions.ts";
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
export { ErrorCode } from "./error-codes.ts";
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
export { missingCapabilities, type Question } from "./questions.ts";
export type { Caller, CallerChannel, CallerSession, McpService, ServiceDescription } from "./service.ts";
export { parseArguments, schemaOf } from "./tool-arguments.ts";
export { failedResult, textResult, textsIn } from "./tool-results.ts";
