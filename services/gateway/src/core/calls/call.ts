import { type JsonObject, RawJson } from "@toolyard/base";
import type { CatalogEntry, Tool } from "@toolyard/catalog";
import type { ServerConfig } from "@toolyard/config";
import type { DurableCallOptions } from "@toolyard/dispatch";
import type { Caller } from "@toolyard/mcp";
import type { Span, TraceContext } from "@toolyard/telemetry";
import type { Principal } from "../identity/principal.ts";
import type { View } from "../servers/views/view.ts";
import type { Deadline } from "./deadline.ts";

/** One request for a server, from someone who has been authenticated. Stages fill in its last fields. */
export interface Call {
  principal: Principal;
  view: View;
  /** An MCP method, such as `tools/call`. */
  method: string;
  params: JsonObject;
  caller: Caller;
  /** Keeps the connection for the caller's next call, even under `isolation: fresh`. */
  keepsConnection?: boolean;
  /** Refuses a tool that is not annotated as read-only. */
  readOnly?: boolean;
  job?: JobStep;
  /** The id of the script's run that makes this call. */
  script?: string;
  /** For a call that the gateway makes itself, the `context` of the span that led to it: a script's, or a job's submission. */
  parentSpan?: TraceContext;
  /** Narrows the caller's catalog, as a chat's selection does. A tool that it refuses is unknown. */
  isCallable?(tool: CatalogEntry<Tool>): boolean;
  /** The tools from whose results a local tool has made its own. Their budgets bind it. */
  sources?: Array<Pick<Target, "server" | "subject">>;
  /** Keys of the approvals by which a script's calls have had results released. The script's own result needs none of them again. */
  releasedKeys?: Set<string>;
  /** Is told when the call starts and stops waiting for a person. */
  onApprovalWait?(wait: ApprovalWait | undefined): void;
  /** Keys of the approvals already granted for this call. */
  approvalKeys?: string[];
  /** Rejects if the call, which has now been approved, must no longer run on its server. */
  recheck?(server: ServerConfig): Promise<void>;
  /** Set by the `trace` stage, if traces are exported. */
  span?: Span;
  /** Set by the `resolve` stage. */
  target?: Target;
  /** HTTP headers to send to the server. */
  headers?: Record<string, string>;
  /** Set by the `enforceDeadline` stage. */
  deadline?: Deadline;
  /** Set by the `runLocalTool` stage. */
  isRunningHere?: boolean;
  /** Set by the `filterArguments` stage: the arguments with everything that the filters found masked. */
  redactedArguments?: unknown;
  /** Set by the `limitRefusals` stage, for a refusal that is counted but not logged. */
  isUnlogged?: boolean;
  /** What stages add to the call's entry in the audit log. */
  auditDetails?: JsonObject;
  /** Set by the `audit` stage. Stores that the call has started, before its server can see it. */
  journal?(): Promise<void>;
}

export interface ApprovalWait {
  approval: string;
  /** Says who can decide, and where. */
  message: string;
}

/** Where a call goes. */
export interface Target {
  server: ServerConfig;
  /** The call's params, with names and URIs as the server knows them. */
  params: JsonObject;
  /** The server's own name for the tool or prompt, or the resource's URI. */
  subject: string;
  tool?: Tool;
  /** Present if the gateway runs the tool itself. */
  run?(call: Call): Promise<JsonObject>;
  /** Whether the tool is one of the gateway's own, which are in no catalog. */
  isBuiltIn?: boolean;
  /** Whether the tool only gives back results that the filters have read already. */
  skipsFilters?: boolean;
}

/** A job takes the pipeline when it is submitted, at each attempt to start it, and when it is rejoined. */
type JobStep = {
  id: string;
  /** Whether the job is an MCP task, whose result goes to a model. */
  isTask?: boolean;
  /** The view in which the result's links must work. With none, they stay as the server wrote them. */
  resultView?(): Promise<View | undefined>;
} & (
  | { step: "submit"; enqueue(target: Target): Promise<void> }
  | { step: "attempt"; durable: DurableCallOptions; deadline: Deadline; expiresAt: number }
  | { step: "rejoin"; workerAddress: string }
);

export const SUBSCRIBE = "resources/subscribe";

export function targetOf({ target }: Call): Target {
  if (target) return target;
  throw new Error("A stage that needs the call's target is listed before resolve.");
}

/** For a stage that reads the arguments. The server is then sent what was read, and not the caller's own bytes. */
export function expandArguments(call: Call): unknown {
  const { params } = targetOf(call);
  if (params.arguments instanceof RawJson) params.arguments = params.arguments.expand();
  return params.arguments;
}

/** Whether this is a job's attempt or rejoin. The job was counted and audited when it was submitted. */
export function isJobRun({ job }: Call): boolean {
  return job !== undefined && job.step !== "submit";
}
