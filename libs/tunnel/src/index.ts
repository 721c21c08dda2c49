export { acceptTunnel } from "./accept.ts";
export { type Dialling, keepDialling } from "./dial.ts";
export { INSTANCE_HEADER, PROTOCOL } from "./frames.ts";
export { Tunnel } from "./tunnel.ts";
