export type { Api } from "./app/features.ts";
export { type Gateway, openGateway } from "./app/gateway.ts";
export { hasEmbeddedGateway, migrateToRedis } from "./app/migrate.ts";
export type { GatewayOptions } from "./app/options.ts";
export type { Problem } from "./inbound/http/problems.ts";
export type { ServerStatus } from "./inbound/schemas/server-status.ts";
export type { Tool } from "./inbound/schemas/tool.ts";
