import type { UpgradeHandler } from "@toolyard/http-server";
import type { Hono } from "hono";
import type { Stage } from "../core/calls/stage.ts";
import type { AppEnv } from "./http/context.ts";
import type { McpExtension } from "./mcp/service.ts";

/** What one folder under `features/` adds to the gateway. Every field is optional. */
export interface Feature {
  /** Routes under /api/v1. They are described in the OpenAPI document, and type the CLI and the console. */
  api?: Hono<AppEnv>;
  /** Routes outside the API, for authenticated callers. */
  routes?: Hono<AppEnv>;
  /** Routes that need no token. */
  publicRoutes?: Hono<AppEnv>;
  /** Takes requests that leave HTTP for another protocol. */
  upgrades?: UpgradeHandler;
  /** Stages by name. `app/pipeline.ts` gives each name its place in the pipeline. */
  stages?: Record<string, Stage>;
  /** Wraps what an MCP client is served, to add methods or tools. */
  extendMcp?: McpExtension;
  /** Runs before the servers are loaded. If it rejects, the gateway does not start. */
  start?(): Promise<void>;
  /** Runs once the port is open. A single command, which has no port, never calls it. */
  onListen?(url: string): Promise<void>;
  /** Runs once a new reading of config.yaml is in force. */
  onSettingsChange?(): void;
  /** A shutdown waits, within its drain period, until no feature is busy. */
  isBusy?(): boolean;
  /** Runs after the last call has ended, while the dispatcher is still open. */
  onDrained?(): Promise<void>;
  /** Runs once the dispatcher has closed, in the reverse order of `start`. */
  stop?(): Promise<void>;
}
