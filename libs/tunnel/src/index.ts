export { acceptTunnel } from "./accept.ts";
export { type Dialler, keepDialling } from "./dial.ts";
export { INSTANCE_HEADER, PROTOCOL } from "./frames.ts";
export * from "./referrals.ts";
export { Tunnel } from "./tunnel.ts";
