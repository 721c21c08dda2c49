import type { IncomingHttpHeaders } from "node:http";
import { getSystemErrorMap } from "node:util";
import { Failure, type JsonObject, methodNotFound, objectOf } from "@toolyard/base";
import { type Caller, type Description, type Service, textResult } from "@toolyard/mcp";
import type { Counter, Histogram, Logger, Metrics } from "@toolyard/telemetry";
import { type HubContext, REFERRAL, referralResult } from "@toolyard/tunnel";
import { carrying } from "./carrying.ts";
import { Referred } from "./permissions/hub.ts";
import { type Authority, Permit } from "./permissions/permit.ts";
import { listOf } from "./tools/manage-workspace.ts";
import type { Tool } from "./tools/tool.ts";

const MAX_CALLS = 64;

/** Who has come in. A hub says more with each call, though not when it only lists. */
export type Visitor = { isHub: false } | { isHub: true; word: HubContext | undefined };

/** The MCP servers of the node's machine, as one. */
export type Carried = (header: (name: string) => string | undefined, account: string) => Promise<Service>;

/** What the MCP endpoint serves to the node's visitors. */
export class NodeService {
  readonly #tools: Tool[];
  readonly #authority: Authority;
  readonly #carried: Carried | undefined;
  readonly #log: Logger;
  readonly #calls: Counter<"tool" | "outcome">;
  readonly #durations: Histogram<"tool">;
  readonly #running = new Set<Caller>();

  constructor(
    tools: Tool[],
    authority: Authority,
    carried: Carried | undefined,
    { log, metrics }: { log: Logger; metrics: Metrics },
  ) {
    this.#tools = tools;
    this.#authority = authority;
    this.#carried = carried;
    this.#log = log;
    this.#calls = metrics.counter("node_calls_total", "Calls to this node's own tools.", ["tool", "outcome"]);
    this.#durations = metrics.seconds("node_call_duration_seconds", "How long those took.", ["tool"]);
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  async open(visitor: Visitor, requestId: string, headers: IncomingHttpHeaders): Promise<Service> {
    const hub = visitor.isHub ? visitor.word : undefined;
    const owner = visitor.isHub ? "hub" : "node";
    const own: Service = {
      owner,
      requestId,
      // Each of a hub's callers has grants and `session` connections of their own.
      affinity: hub ? `hub:${hub.caller}` : owner,
      describe: async () => this.#describe(visitor),
      handle: (method, params, caller) => this.#handle(method, params, caller, hub),
      watchLists: () => () => {},
      subscribe: () => Promise.reject(methodNotFound("resources/subscribe")),
    };
    const names = this.#tools.map(({ definition }) => definition.name);
    if (!this.#carried) return own;
    return carrying(own, names, await this.#carried((name) => headers[name]?.toString(), own.affinity));
  }

  interrupt(): void {
    const reason = new Failure("interrupted", "The node stopped before the call ended.");
    for (const caller of this.#running) caller.abort(reason);
  }

  #describe({ isHub }: Visitor): Description {
    const { directories, patterns } = this.#authority.rules;
    const commands = patterns.map(({ source }) => JSON.stringify(source)).join(", ") || "none";
    const instructions = `These tools act on one machine. Allowed directories: ${listOf(directories)}. Allowed commands: ${commands}. Anything else needs approval, and may be refused.`;
    return { capabilities: { tools: {}, ...(isHub && { experimental: { [REFERRAL]: {} } }) }, instructions };
  }

  async #handle(method: string, params: JsonObject, caller: Caller, hub?: HubContext): Promise<JsonObject> {
    if (method === "tools/list") return { tools: this.#tools.map(({ definition }) => definition) };
    if (method !== "tools/call") throw methodNotFound(method);
    const tool = this.#tools.find(({ definition }) => definition.name === params.name);
    if (!tool) {
      const names = this.#tools.map(({ definition }) => definition.name).join(", ");
      throw new Failure("not_found", `There is no such tool. This node has ${names}.`);
    }
    if (this.#running.size >= MAX_CALLS) {
      throw new Failure(
        "overloaded",
        `This node runs at most ${MAX_CALLS} calls at once. Try again shortly.`,
      );
    }

    this.#running.add(caller);
    const { name } = tool.definition;
    const stop = this.#durations.startTimer({ tool: name });
    let outcome = "refused";
    try {
      const permit = new Permit(this.#authority, caller, name, hub);
      const result = await tool.run(params.arguments, {
        permit,
        signal: caller.signal,
        progress: progressOf(params, caller),
      });
      outcome = result.isError ? "tool_error" : "ok";
      return result;
    } catch (error) {
      if (caller.signal.aborted) outcome = "cancelled";
      caller.signal.throwIfAborted();
      if (!hub || !(error instanceof Referred)) return { ...textResult(explain(error)), isError: true };
      outcome = "referred";
      return referralResult(error.referral, hub);
    } finally {
      this.#running.delete(caller);
      this.#calls.inc({ tool: name, outcome });
      const ms = Math.round(stop() * 1000);
      this.#log.debug({ requestId: caller.requestId, tool: name, outcome, ms }, "a call ended");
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

/** What a model is told of an error that it may be able to act on. A fault of ours is thrown on. */
function explain(error: unknown): string {
  if (error instanceof Failure) return error.message;
  const { errno, path = "The system refused" }: Partial<NodeJS.ErrnoException> =
    error instanceof Error ? error : {};
  const [, meaning] = getSystemErrorMap().get(errno ?? 0) ?? [];
  if (meaning === undefined) throw error;
  return `${path}: ${meaning}.`;
}
