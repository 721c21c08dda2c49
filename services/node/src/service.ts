import type { IncomingHttpHeaders } from "node:http";
import { getSystemErrorMap } from "node:util";
import { Failure, type JsonObject, methodNotFound, objectOf } from "@toolyard/base";
import { type Caller, type McpService, type ServiceDescription, textResult } from "@toolyard/mcp";
import {
  type Counter,
  describeRequest,
  type Histogram,
  type Logger,
  type Metrics,
  REQUEST_ID,
  requestIdIn,
  startServerSpan,
  type TraceContext,
  type Tracer,
  traceContextIn,
} from "@toolyard/telemetry";
import {
  HUB_HEADER,
  type HubContext,
  parseHubHeader,
  REFERRAL,
  REVIEW,
  referralResult,
} from "@toolyard/tunnel";
import { withLocalServers } from "./local-servers.ts";
import { CallPermissions, type PermissionPolicy } from "./permissions/call-permissions.ts";
import { ReferredToHub } from "./permissions/hub.ts";
import { formatDirectories } from "./permissions/rules.ts";
import type { Tool } from "./toolkit/tool.ts";

const MAX_CALLS = 64;

/** Opens the MCP servers of the node's machine as one service. */
export type OpenLocalServers = (
  header: (name: string) => string | undefined,
  account: string,
) => Promise<McpService>;

interface NodeServiceOptions {
  tools: Tool[];
  policy: PermissionPolicy;
  localServers?: OpenLocalServers;
  log: Logger;
  metrics: Metrics;
  tracer?: Tracer;
}

/** Builds the MCP service for each request, and runs the calls to the node's own tools. */
export class NodeService {
  readonly toolNames: string[];
  readonly #options: NodeServiceOptions;
  readonly #calls: Counter<"tool" | "outcome">;
  readonly #durations: Histogram<"tool">;
  readonly #running = new Set<Caller>();

  constructor(options: NodeServiceOptions) {
    const { tools, metrics } = options;
    this.#options = options;
    this.toolNames = tools.map(({ definition }) => definition.name);
    this.#calls = metrics.counter("node_calls_total", "Calls to this node's own tools.", ["tool", "outcome"]);
    this.#durations = metrics.seconds("node_call_duration_seconds", "How long those took.", ["tool"]);
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  async open(isHub: boolean, headers: IncomingHttpHeaders): Promise<McpService> {
    // A hub sends its context with each call, but not when it only lists tools.
    const hub = isHub ? parseHubHeader(headers[HUB_HEADER]) : undefined;
    const owner = isHub ? "hub" : "node";
    const own: McpService = {
      owner,
      requestId: requestIdIn(headers[REQUEST_ID]),
      // Each of a hub's callers has grants and `session` connections of their own.
      affinity: hub ? `hub:${hub.caller}` : owner,
      customNotifications: hub && [REVIEW],
      describe: async () => this.#describe(isHub),
      handle: (method, params, caller) => this.#handle(method, params, caller, hub, traceContextIn(headers)),
      watchLists: () => () => {},
      subscribe: () => Promise.reject(methodNotFound("resources/subscribe")),
    };
    const servers = await this.#options.localServers?.((name) => headers[name]?.toString(), own.affinity);
    return servers ? withLocalServers(own, this.toolNames, servers) : own;
  }

  interrupt(): void {
    const reason = new Failure("interrupted", "The node stopped before the call ended.");
    for (const caller of this.#running) caller.abort(reason);
  }

  #describe(isHub: boolean): ServiceDescription {
    const { directories, patterns } = this.#options.policy.rules;
    const commands = patterns.map(({ source }) => JSON.stringify(source)).join(", ") || "none";
    const instructions = `These tools act on one machine. Allowed directories: ${formatDirectories(directories)}. Allowed commands: ${commands}. Anything else needs approval, and may be refused.`;
    return { capabilities: { tools: {}, ...(isHub && { experimental: { [REFERRAL]: {} } }) }, instructions };
  }

  async #handle(
    method: string,
    params: JsonObject,
    caller: Caller,
    hub: HubContext | undefined,
    traceOfHeaders: TraceContext | undefined,
  ): Promise<JsonObject> {
    const { tools, policy, log, tracer } = this.#options;
    if (method === "tools/list") return { tools: tools.map(({ definition }) => definition) };
    if (method !== "tools/call") throw methodNotFound(method);
    const tool = tools.find(({ definition }) => definition.name === params.name);
    if (!tool)
      throw new Failure("not_found", `There is no such tool. This node has ${this.toolNames.join(", ")}.`);
    if (this.#running.size >= MAX_CALLS) {
      throw new Failure(
        "overloaded",
        `This node runs at most ${MAX_CALLS} calls at once. Try again shortly.`,
      );
    }

    this.#running.add(caller);
    const { name } = tool.definition;
    const stop = this.#durations.startTimer({ tool: name });
    const { requestId } = caller;
    const span = tracer && startServerSpan(tracer, params, traceOfHeaders);
    if (span) describeRequest(span, method, name, { "toolyard.request.id": requestId });
    let outcome = "refused";
    try {
      const permissions = new CallPermissions(policy, caller, name, hub);
      const result = await tool.run(params.arguments, {
        permissions,
        signal: caller.signal,
        progress: progressOf(params, caller),
      });
      outcome = result.isError ? "tool_error" : "ok";
      return result;
    } catch (error) {
      if (caller.signal.aborted) outcome = "cancelled";
      caller.signal.throwIfAborted();
      if (!hub || !(error instanceof ReferredToHub))
        return { ...textResult(errorMessageFor(error)), isError: true };
      outcome = "referred";
      return referralResult(error.referral, hub);
    } finally {
      this.#running.delete(caller);
      this.#calls.inc({ tool: name, outcome });
      const ms = Math.round(stop() * 1000);
      span?.end(outcome === "ok" || outcome === "referred" ? undefined : outcome);
      log.debug({ requestId, traceId: span?.traceId, tool: name, outcome, ms }, "a call ended");
    }
  }
}

function progressOf(params: JsonObject, caller: Caller): (message: string) => void {
  const { progressToken } = objectOf(params._meta);
  let progress = 0;
  if (progressToken === undefined) return () => {};
  return (message) =>
    caller.notify({
      method: "notifications/progress",
      params: { progressToken, progress: ++progress, message },
    });
}

/** The message that a model gets for an expected error. Any other error is a bug, and is rethrown. */
function errorMessageFor(error: unknown): string {
  if (error instanceof Failure) return error.message;
  const { errno, path = "The system refused" }: Partial<NodeJS.ErrnoException> =
    error instanceof Error ? error : {};
  const [, meaning] = getSystemErrorMap().get(errno ?? 0) ?? [];
  if (meaning === undefined) throw error;
  return `${path}: ${meaning}.`;
}
