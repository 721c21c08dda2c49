export { acceptTunnel } from "./accept.ts";
export { type Dialler, keepDialling } from "./dial.ts";
export { INSTANCE_HEADER, PROTOCOL } from "./frames.ts";
export {
  HUB_HEADER,
  type HubContext,
  hubHeader,
  parseHubHeader,
  REFERRAL,
  REVIEW,
  type Referral,
  referralIn,
  referralResult,
} from "./referrals.ts";
export { Tunnel } from "./tunnel.ts";
