import type { Settings } from "@toolyard/config";
import type { Dispatcher } from "@toolyard/dispatch";
import type { CallerChannel } from "@toolyard/mcp";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { CallMetrics } from "../../../core/calls/call-metrics.ts";
import type { Outcome } from "../../../core/calls/outcome.ts";
import type { RunCall } from "../../../core/calls/stage.ts";
import type { Audit } from "../../../core/identity/audit.ts";
import type { Authenticator } from "../../../core/identity/authenticator.ts";
import type { Users } from "../../../core/identity/users.ts";
import type { Servers } from "../../../core/servers/state/servers.ts";
import type { Views } from "../../../core/servers/views/views.ts";
import type { JobLeases } from "./leases.ts";
import type { JobRecords } from "./records.ts";

/** What jobs need of approvals. */
interface JobApprovals {
  /** Resolves with the approval's key if it is approved, and rejects if it is not. */
  waitForKey(id: string, signal: AbortSignal): Promise<string>;
  withdraw(id: string): Promise<void>;
}

/** A call that is already in the pipeline, and that a job has taken over from its request. */
export interface AdoptedCall {
  /** From now on the call's progress and questions go to this channel. Resolves with its outcome. */
  attach(channel: CallerChannel): Promise<Outcome>;
}

/** What it takes to run a job. */
export interface JobContext {
  store: Store;
  records: JobRecords;
  leases: JobLeases;
  /** By job id. */
  adopted: Map<string, AdoptedCall>;
  approvals: JobApprovals;
  runCall: RunCall;
  dispatcher: Dispatcher;
  authenticator: Authenticator;
  users: Users;
  servers: Servers;
  views: Views;
  audit: Audit;
  callMetrics: CallMetrics;
  settings: Settings;
  log: Logger;
}
