export type { Api } from "./api/api.ts";
export type { ShownApproval } from "./api/approvals.ts";
export type { ShownJob } from "./api/jobs.ts";
export type { ShownNode } from "./api/nodes.ts";
export type { Problem } from "./api/problems.ts";
export type { ServerStatus } from "./api/servers.ts";
export type { Tool } from "./api/tools.ts";
export { type Gateway, type GatewayOptions, openGateway } from "./gateway.ts";
export type { SignInStatus } from "./sign-in/server-sign-ins.ts";
