export {
  type Call,
  conversationIdOf,
  conversationOf,
  keepsConnection,
  SUBSCRIBED,
  type Subscriber,
  type Subscription,
  subscriptionEnded,
  type Usage,
} from "./calls/call.ts";
export { fingerprint } from "./calls/fingerprint.ts";
export { hasSameLists, type ServerManifest } from "./client/discovery.ts";
export type { ConversationManifest, UpstreamEvent } from "./connections/events.ts";
export { createQueueMeter, type QueueMeter } from "./connections/metrics.ts";
export { StateRecords } from "./conversations/state-records.ts";
export type { AuthChallenge, Authoriser } from "./http/authoriser.ts";
export { type Dial, HttpAgent } from "./http/http-agent.ts";
export { kindOf } from "./kinds/kind-of.ts";
export { type OwnPaths, SandboxPolicy, type SandboxStatus } from "./processes/sandbox-policy.ts";
export { type Launch, type Supervised, Supervisor } from "./processes/supervisor.ts";
export { refusalOf } from "./relay/caller-capabilities.ts";
export { Refused } from "./transport/transport.ts";
export { type UpstreamOptions, Upstreams } from "./upstreams.ts";
