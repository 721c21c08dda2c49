export { compileInWorker } from "./compile-in-worker.ts";
export {
  DOCUMENT_TYPES,
  type Document,
  DocumentRefused,
  fetchDocument,
  publicAgent,
  readBounded,
  readFileDocument,
} from "./description/read-document.ts";
export type { Operation } from "./model/operation.ts";
export { toResult } from "./reply/to-result.ts";
export { buildRequest, type Configured, toolOf } from "./request/build-request.ts";
export { InvalidArguments } from "./request/invalid-arguments.ts";
