import { setMaxListeners } from "node:events";
import {
  type Allocation,
  Failure,
  idleTurn,
  jsonBytes,
  memoryBudget,
  messageOf,
  parseJsonBytes,
  settlesWithin,
} from "@toolyard/base";
import { type CatalogEntry, qualify, type Tool } from "@toolyard/catalog";
import type { Settings } from "@toolyard/config";
import { type Caller, isVisibleTo } from "@toolyard/mcp";
import type { ToolReply, ToolRequest } from "@toolyard/scripts";
import type { Logger } from "@toolyard/telemetry";
import pLimit from "p-limit";
import type { Call } from "../../core/calls/call.ts";
import { reportApprovalWait, sendWaiting } from "../../core/calls/keep-alive.ts";
import { type Outcome, resultOrThrow } from "../../core/calls/outcome.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { Conversations } from "../../core/servers/views/conversations.ts";
import type { View } from "../../core/servers/views/view.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { toProblem } from "../../inbound/http/problems.ts";
import type { ScriptClock } from "./script-clock.ts";
import type { CallRecord } from "./script-result.ts";

/** After an error, the calls that are with their servers get this long to finish, so that their outcomes are known. */
const LAST_CALLS_MS = 2000;

/** Failures that an admitted call can still meet before it is sent. */
const REFUSALS: ReadonlySet<string> = new Set([
  "overloaded",
  "rate_limited",
  "secret_needed",
  "sign_in_needed",
  "state_lost",
  "unavailable",
]);

export interface ScriptCallsDeps {
  runCall: RunCall;
  views: Views;
  authenticator: Authenticator;
  conversations: Conversations;
  settings: Settings;
  log: Logger;
}

interface ScriptContext {
  id: string;
  /** The call that started the script. */
  outer: Call;
  clock: ScriptClock;
  readOnly?: boolean;
  /** Shared with the saved scripts that this one calls. */
  callsLeft: { count: number };
}

/** Sends one script's calls through the pipeline, as its caller's own. */
export class ScriptCalls {
  readonly records: CallRecord[] = [];
  readonly #deps: ScriptCallsDeps;
  readonly #script: ScriptContext;
  /** A script of a lone call is a conversation, so that its calls share their servers' state. */
  readonly #ownConversation: string | undefined;
  /** A client is asked one batch of questions at a time. */
  readonly #asking = pLimit(1);
  readonly #open = new Map<Call, Promise<unknown>>();
  #view: Promise<View> | undefined;
  #isOver = false;

  constructor(deps: ScriptCallsDeps, script: ScriptContext) {
    this.#deps = deps;
    this.#script = script;
    this.#ownConversation = script.outer.view.route.conversation ? undefined : `script:${script.id}`;
  }

  /** It never rejects. */
  async make(request: ToolRequest): Promise<ToolReply> {
    const { principal, caller } = this.#script.outer;
    const { server, name, line } = request;
    const record: CallRecord = { name: server ? `${server}/${name}` : name, line, state: "was not run" };
    this.records.push(record);
    const memory = memoryBudget.allocate(caller.memory?.owner ?? principal.person);
    try {
      const call = await this.#prepare(request, memory);
      if (this.#isOver) throw new Failure("cancelled", "The script has ended.");
      record.state = "may have had an effect";
      const running = this.#run(call, record);
      this.#open.set(call, running);
      return { result: jsonBytes(resultOrThrow(await running)) };
    } catch (error) {
      const { detail, code } = toProblem(error, this.#deps.log, caller.requestId);
      return { message: detail, code };
    } finally {
      memory.release();
    }
  }

  /** Ends the calls that are still open. One that has not reached its server, as when it awaits approval, never will. */
  async close(): Promise<void> {
    this.#isOver = true;
    const ended = new Failure("cancelled", "The script has ended.");
    if (this.#open.size > 0) {
      for (const call of this.#open.keys()) if (!isWithServer(call)) call.caller.abort(ended);
      await settlesWithin(Promise.all(this.#open.values()), LAST_CALLS_MS);
      for (const call of this.#open.keys()) call.caller.abort(ended);
    }
    if (this.#view && this.#ownConversation) void this.#deps.conversations.tryToEnd(this.#ownConversation);
  }

  async #run(call: Call, record: CallRecord): Promise<Outcome> {
    const outcome = await this.#deps.runCall(call);
    this.#open.delete(call);
    const { target, sources = target && !target.isBuiltIn ? [target] : [] } = call;
    if (outcome.type === "result")
      this.#script.outer.sources?.push(...sources.map(({ server, subject }) => ({ server, subject })));
    record.state = stateAfter(call, outcome);
    return outcome;
  }

  async #prepare({ server, name, json }: ToolRequest, memory: Allocation): Promise<Call> {
    const { id, outer, readOnly, callsLeft } = this.#script;
    const { scriptLimits, toolNames } = this.#deps.settings;
    if (--callsLeft.count < 0)
      throw new Failure(
        "too_large",
        `The scripts make more calls than the limit of ${scriptLimits.calls} (script_limits.calls).`,
      );
    memory.reserve(json.length);
    // Other callers' requests get their turns between a script's calls.
    await idleTurn();
    const [view, args] = await Promise.all([this.#currentView(), parseJsonBytes(Buffer.from(json), "raw")]);
    const config = server === undefined ? undefined : view.find(server)?.entry.config;
    const qualified = config ? qualify(config, name, toolNames).name : server + toolNames.separator + name;
    const listed = server === undefined ? name : (view.catalog.toolOf(server, name)?.name ?? qualified);
    const isCallable = (tool: CatalogEntry<Tool>): boolean =>
      (server === undefined || tool.server.name === server) &&
      isVisibleTo("model", tool.definition) &&
      // An admin chose what a saved script calls, so a chat's selection does not narrow it.
      (!outer.target?.isBuiltIn || outer.isCallable?.(tool) !== false);
    return {
      principal: outer.principal,
      view,
      method: "tools/call",
      params: { name: listed, arguments: args },
      caller: this.#callerWith(memory),
      readOnly,
      isCallable,
      script: id,
      parentSpan: outer.span?.context,
      releasedKeys: outer.releasedKeys,
      recheck: outer.target?.isBuiltIn ? outer.recheck : undefined,
      onApprovalWait: this.#approvalListener(),
      auditDetails: { script: id },
    };
  }

  /** A script may run for minutes, so each call is made with the rights that its caller has by then. */
  async #currentView(): Promise<View> {
    const { views, authenticator } = this.#deps;
    const { principal, view: outerView } = this.#script.outer;
    const { route } = outerView;
    const conversation = route.conversation ?? this.#ownConversation;
    this.#view ??= views.open(principal, { ...route, onlyServer: undefined, conversation });
    const view = await this.#view;
    await views.update(view, await authenticator.principalOf(principal.credential));
    return view;
  }

  #callerWith(memory: Allocation): Caller {
    const { outer } = this.#script;
    // One call's timeout must not end the script.
    const own = new AbortController();
    setMaxListeners(0, outer.caller.signal);
    return {
      ...outer.caller,
      memory,
      paramHeaders: undefined,
      // The client's retry would run the whole script again, so the call waits for its answers.
      canRetryWithInput: false,
      signal: AbortSignal.any([outer.caller.signal, own.signal]),
      abort: (reason) => own.abort(reason),
      ask: (round, signal) => this.#asking(() => outer.caller.ask(round, signal)),
      // The progress of many calls would not add up to the script's.
      notify: (notification) =>
        notification.method === "notifications/progress" || outer.caller.notify(notification),
    };
  }

  /** Stops the script's clock while one call waits for a person, and tells the script's caller. */
  #approvalListener(): Call["onApprovalWait"] {
    const { outer, clock } = this.#script;
    let stopReporting: (() => void) | undefined;
    return (wait) => {
      clock.countWaiting(wait ? 1 : -1);
      stopReporting?.();
      stopReporting = wait && reportApprovalWait(outer, wait);
      if (!wait) sendWaiting(outer, "The script goes on.");
    };
  }
}

function stateAfter(call: Call, outcome: Outcome): CallRecord["state"] {
  if (outcome.type === "result") return outcome.result.isError ? "reported an error" : "succeeded";
  if (outcome.type !== "failed" || !isWithServer(call)) return "was not run";
  if (/^The call ran/.test(messageOf(outcome.error))) return "ran, but gave no result";
  const wasRefused = outcome.error instanceof Failure && REFUSALS.has(outcome.error.kind);
  return wasRefused ? "was not run" : "may have had an effect";
}

/** A call has a deadline from the moment at which it has been admitted and approved. */
function isWithServer({ deadline, isRunningHere = false }: Call): boolean {
  return deadline !== undefined || isRunningHere;
}
