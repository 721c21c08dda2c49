export { createHostCheck, isLoopback } from "./hosts.ts";
export { HttpListener, type UpgradeHandler } from "./listener.ts";
export { createMonitor, type Monitored } from "./monitor.ts";
export * from "./tokens.ts";
