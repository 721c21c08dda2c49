export { type Dialler, keepDialling } from "./dial.ts";
export * from "./file-change.ts";
export { INSTANCE_HEADER, PROTOCOL } from "./frames.ts";
export * from "./node-tools.ts";
export * from "./referrals.ts";
export { Tunnel } from "./tunnel.ts";
