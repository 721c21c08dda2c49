import type { Env, Settings } from "@toolyard/config";
import type { Implementation } from "@toolyard/mcp";
import type { Logger, Metrics, Tracer } from "@toolyard/telemetry";
import type { OwnPaths } from "@toolyard/upstream";
import type { BackendOptions } from "./backend.ts";

export interface GatewayOptions extends BackendOptions {
  identity: Implementation;
  settings: Settings;
  serversFile: string;
  ownPaths: OwnPaths;
  env: Env;
  cwd: string;
  tokens: { admin?: string; client?: string };
  /** False for a single command, which contacts only the servers that it uses. */
  longLived: boolean;
  /** True inside a node, which serves its machine's servers through a gateway that mounts no nodes. */
  isInsideNode?: boolean;
  /** Where other replicas reach this one. The default is its own address. */
  advertiseUrl?: string;
  /** The PostgreSQL that keeps the audit log. It may hold a password, so never log it. */
  auditUrl?: string;
  log: Logger;
  metrics: Metrics;
  /** Absent unless traces are exported. Whoever opened it closes it. */
  tracer?: Tracer;
}
