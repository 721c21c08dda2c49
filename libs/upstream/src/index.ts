export type { Authoriser, Challenge } from "./authoriser.ts";
export { type Call, SUBSCRIBED, type Subscription } from "./call.ts";
export type { Offer } from "./discovery.ts";
export type { UpstreamEvent } from "./pool/pool.ts";
export { type Launch, type Supervised, Supervisor } from "./processes/supervisor.ts";
export { refusalOf } from "./relay/consent.ts";
export type { Subscriber } from "./subscriptions.ts";
export { type Dial, HttpAgent } from "./transports/http-agent.ts";
export { fingerprint, type UpstreamOptions, Upstreams } from "./upstreams.ts";
