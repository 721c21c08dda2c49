import { randomBytes } from "node:crypto";
import { availableMemory, Counts, Failure, type JsonObject, MIB } from "@toolyard/base";
import { runScript, type ScriptTask } from "@toolyard/scripts";
import pLimit, { type LimitFunction } from "p-limit";
import type { Call } from "../../core/calls/call.ts";
import { ScriptCalls, type ScriptCallsDeps } from "./script-calls.ts";
import { ScriptClock } from "./script-clock.ts";
import { describeError, scriptResult } from "./script-result.ts";

const [MIN_AT_ONCE, MAX_AT_ONCE] = [4, 32];
/** Scripts that are all at their limit take at most this part of the machine's memory. */
const MEMORY_PART = 1 / 4;

export interface Script extends Pick<ScriptTask, "code" | "input"> {
  /** Lets it call only tools that are annotated as read-only. */
  readOnly?: boolean;
}

interface Run {
  callsLeft: { count: number };
  /** The saved scripts that it calls take turns. One that is itself called by a script has none. */
  nested?: LimitFunction;
}

/** Runs scripts, as many at once as their memory allows. */
export class ScriptRunner {
  readonly #deps: ScriptCallsDeps;
  readonly #runs = new Map<string | undefined, Run>();
  readonly #countByPerson = new Counts();

  constructor(deps: ScriptCallsDeps) {
    this.#deps = deps;
  }

  async run(call: Call, script: Script): Promise<JsonObject> {
    if (call.script !== undefined) {
      const { nested, callsLeft } = this.#runs.get(call.script) ?? {};
      if (nested && callsLeft) return nested(() => this.#execute(call, script, { callsLeft }));
      throw new Failure("forbidden", "A saved script that a script has called cannot call another.");
    }
    const { person } = call.principal;
    this.#requireRoom(person);
    this.#countByPerson.add(person, 1);
    const run = { callsLeft: { count: this.#deps.settings.scriptLimits.calls }, nested: pLimit(1) };
    return this.#execute(call, script, run).finally(() => this.#countByPerson.add(person, -1));
  }

  /** Rejects if the code has a syntax error. */
  async check(code: string, signal: AbortSignal): Promise<void> {
    const task = { code, isCheck: true, limits: this.#limits() };
    const { error } = await runScript(
      task,
      () => Promise.reject(new Error("A check makes no calls.")),
      signal,
    );
    if (error) throw new Failure("invalid", `Nothing was saved. ${describeError(code, error)}`);
  }

  #requireRoom(person: string): void {
    const fitting = (availableMemory() * MEMORY_PART) / (this.#deps.settings.scriptLimits.memory * MIB);
    const inAll = Math.min(MAX_AT_ONCE, Math.max(MIN_AT_ONCE, Math.floor(fitting)));
    const each = Math.max(MIN_AT_ONCE / 2, Math.floor(inAll / 4));
    const isOwn = this.#countByPerson.get(person) >= each;
    if (!isOwn && this.#countByPerson.total < inAll) return;
    const limit = isOwn ? `${each} scripts at once for one person` : `${inAll} scripts at once`;
    throw new Failure(
      "overloaded",
      `The limit of ${limit} is reached. Nothing was run. Try again shortly.`,
      1,
    );
  }

  #limits(): ScriptTask["limits"] {
    const { cpu_time: cpuSeconds, memory: memoryMebibytes, calls } = this.#deps.settings.scriptLimits;
    return { cpuSeconds, memoryMebibytes, calls };
  }

  async #execute(outer: Call, { code, input, readOnly }: Script, run: Run): Promise<JsonObject> {
    const { signal } = outer.caller;
    signal.throwIfAborted();
    const id = randomBytes(8).toString("hex");
    outer.auditDetails = { ...outer.auditDetails, run: id };
    outer.sources = outer.target?.isBuiltIn || !outer.target ? [] : [outer.target];
    outer.releasedKeys ??= new Set();
    const { timeout } = this.#deps.settings.scriptLimits;
    const expiry = new AbortController();
    const clock = new ScriptClock(timeout * 1000, () =>
      expiry.abort(new Error(`It took longer than the limit of ${timeout} s (script_limits.timeout).`)),
    );
    const { callsLeft } = run;
    const calls = new ScriptCalls(this.#deps, {
      id,
      outer,
      clock,
      readOnly: readOnly || outer.readOnly,
      callsLeft,
    });
    this.#runs.set(id, run);
    const task = { code, input, limits: this.#limits() };
    const end = await runScript(
      task,
      (request) => calls.make(request),
      AbortSignal.any([signal, expiry.signal]),
    );
    clock.stop();
    await calls.close();
    this.#runs.delete(id);
    signal.throwIfAborted();
    return scriptResult(code, end, calls.records);
  }
}
