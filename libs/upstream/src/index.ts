export * from "./calls/call.ts";
export { asUnsent, CallTimeout } from "./calls/call-timeout.ts";
export { ConcurrencyLimit, reservedOf } from "./calls/concurrency-limit.ts";
export { fingerprint } from "./calls/fingerprint.ts";
export { traceWait } from "./calls/spans.ts";
export {
  hasSameLists,
  type ServerManifest,
  variantOf,
  variantsOf,
  withMissingLists,
} from "./client/manifest.ts";
export type { ConversationManifest, UpstreamEvent } from "./connections/events.ts";
export { createQueueMeter, type QueueMeter } from "./connections/metrics.ts";
export { clearStateRecords, serversWithState } from "./conversations/state-records.ts";
export type { AuthChallenge, Authoriser } from "./http/authoriser.ts";
export { kindOf } from "./kinds/kind-of.ts";
export { type OwnPaths, SandboxPolicy, type SandboxStatus } from "./processes/sandbox-policy.ts";
export { type LaunchSpec, type SupervisedProcess, Supervisor } from "./processes/supervisor.ts";
export { peopleWithFolders } from "./processes/user-dir.ts";
export { refusalOf } from "./relay/caller-capabilities.ts";
export { Refused } from "./transport/transport.ts";
export { type UpstreamOptions, Upstreams } from "./upstreams.ts";
