export type { AuthChallenge, Authoriser } from "./authoriser.ts";
export {
  type Call,
  conversationIdOf,
  conversationOf,
  keepsConnection,
  SUBSCRIBED,
  type Subscription,
  type Usage,
} from "./call.ts";
export { StateLedger } from "./conversations/state-ledger.ts";
export { hasSameLists, type ServerManifest } from "./discovery.ts";
export type { ConversationManifest, UpstreamEvent } from "./events.ts";
export { fingerprint } from "./fingerprint.ts";
export { type MeterQueue, queueMeter } from "./meters.ts";
export { type OwnPaths, SandboxPolicy, type SandboxStatus } from "./processes/sandbox-policy.ts";
export { type Launch, type Supervised, Supervisor } from "./processes/supervisor.ts";
export { refusalOf } from "./relay/consent.ts";
export type { Subscriber } from "./subscriptions.ts";
export { type Dial, HttpAgent } from "./transports/http-agent.ts";
export { Refused } from "./transports/transport.ts";
export { type UpstreamOptions, Upstreams } from "./upstreams.ts";
