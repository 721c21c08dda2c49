import { MIB, messageOf, objectOf, truncate, unmarkJson } from "@toolyard/base";
import type { QuickJSHandle } from "quickjs-emscripten-core";
import {
  type FromThread,
  limitMessage,
  type ScriptError,
  type ScriptTask,
  type ToolReply,
  type ToolRequest,
} from "../messages.ts";
import { compile, FILE_NAME, lineIn } from "./compile.ts";
import type { Engine } from "./engine.ts";
import { argumentsOf, settlementOf } from "./values.ts";

const MAX_CALLS_AT_ONCE = 8;
const MAX_ARGUMENTS_MIB = 10;
const MAX_OUTPUT_MIB = 1;
const MAX_LOG_LENGTH = 64_000;
const MAX_LOG_LINES = 1000;
const MAX_MESSAGE_LENGTH = 2500;
const MAX_NAME_LENGTH = 300;

interface PendingCall {
  id: number;
  request: ToolRequest;
  isWhole: boolean;
}

/** One run of a script. The engine runs in steps: at the start, and after each reply. */
export class Execution {
  isOver = false;
  readonly #engine: Engine;
  readonly #task: ScriptTask;
  readonly #busyUntil: BigInt64Array;
  readonly #send: (message: FromThread) => void;
  readonly #queued: PendingCall[] = [];
  readonly #sent = new Map<number, PendingCall>();
  /** The functions with which `GLOBALS` starts the script and settles its calls. */
  #controls: QuickJSHandle | undefined;
  #callCount = 0;
  #logged = { lines: 0, length: 0 };
  #msLeft: number;
  #stepEndsAt = 0;
  #returned: { output?: string } | undefined;
  #error: ScriptError | undefined;

  constructor(
    engine: Engine,
    task: ScriptTask,
    busyUntil: BigInt64Array,
    send: (message: FromThread) => void,
  ) {
    this.#engine = engine;
    this.#task = task;
    this.#busyUntil = busyUntil;
    this.#send = send;
    this.#msLeft = task.limits.cpuSeconds * 1000;
  }

  start(): void {
    const { context, defineGlobals } = this.#engine;
    context.runtime.setInterruptHandler(() => this.#mustStop());
    // The script may catch the error and go on, so the gateway is told at once, and ends the thread.
    this.#engine.onOutOfMemory = () => {
      this.#fail(limitMessage("memoryMebibytes", this.#task.limits));
      this.#end();
    };
    this.#step(() => {
      const script = context.unwrapResult(context.evalCode(compile(this.#task.code), FILE_NAME));
      if (this.#task.isCheck) {
        this.#returned = {};
        return;
      }
      this.#controls = context.unwrapResult(
        context.callFunction(defineGlobals, context.undefined, this.#host()),
      );
      this.#control("start", script, argumentsOf(this.#task));
    });
  }

  reply(id: number, reply: ToolReply): void {
    const call = this.#sent.get(id);
    if (!call) return;
    this.#sent.delete(id);
    this.#step(() => {
      const settlement = settlementOf(reply, call.isWhole);
      const handle = this.#engine.context.newNumber(id);
      if ("value" in settlement) this.#control("resolve", handle, settlement.value);
      else this.#control("reject", handle, settlement.error);
    });
  }

  #step(enter: () => void): void {
    const { context } = this.#engine;
    this.#stepEndsAt = performance.now() + this.#msLeft;
    Atomics.store(this.#busyUntil, 0, BigInt(Math.ceil(Date.now() + this.#msLeft)));
    try {
      enter();
      context.unwrapResult(context.runtime.executePendingJobs());
      if (this.#controls && this.#sent.size + this.#queued.length === 0)
        this.#control("end", context.undefined, null);
    } catch (error) {
      this.#failWith(error);
    }
    Atomics.store(this.#busyUntil, 0, 0n);
    this.#msLeft = this.#stepEndsAt - performance.now();
    // Calls leave only now, so that a step which fails sends none of its own.
    if (!this.#mustStop()) this.#sendQueued();
    if (this.#error || this.#sent.size === 0) this.#end();
  }

  #mustStop(): boolean {
    if (performance.now() > this.#stepEndsAt) this.#fail(limitMessage("cpuSeconds", this.#task.limits));
    return this.#error !== undefined;
  }

  #sendQueued(): void {
    for (const call of this.#queued.splice(0, MAX_CALLS_AT_ONCE - this.#sent.size)) {
      this.#sent.set(call.id, call);
      this.#send({ type: "call", id: call.id, request: call.request });
    }
  }

  #end(): void {
    if (this.isOver) return;
    if (!this.#returned) this.#fail("It waits for a promise that nothing will settle.");
    this.isOver = true;
    const ending = this.#error ? { error: this.#error } : this.#returned;
    this.#send({ type: "end", ...ending, isReusable: !this.#engine.hasGrown });
  }

  /** The first error stands. A limit that is found outside the engine gets its line from the error that follows. */
  #fail(message: string, line?: number): void {
    this.#error ??= { message: truncate(message, MAX_MESSAGE_LENGTH) };
    this.#error.line ??= line;
  }

  /** For an error that the engine or the compiler has thrown out here. */
  #failWith(thrown: unknown): void {
    this.#mustStop();
    const { cause = { message: messageOf(thrown), stack: objectOf(thrown).stack } } = objectOf(thrown);
    const { name, message = messageOf(thrown), stack } = objectOf(cause);
    this.#fail(name ? `${name}: ${message}` : String(message), lineIn(stack));
  }

  #control(method: string, first: QuickJSHandle, value: unknown): void {
    const { context } = this.#engine;
    const json = context.newString(JSON.stringify(value));
    if (this.#mustStop()) return;
    context.unwrapResult(context.callMethod(this.#controls ?? context.undefined, method, [first, json]));
    json.dispose();
  }

  /** All that a script can reach outside its engine. */
  #host(): QuickJSHandle {
    const { context } = this.#engine;
    const functions: Record<string, (...texts: string[]) => unknown> = {
      call: (target, args, stack) => this.#queue(target, args, lineIn(stack)),
      log: (json) => this.#log(unmarkJson(JSON.parse(json))),
      finish: (json) => this.#finish(json),
      fail: (json, stack) => this.#mustStop() || this.#fail(JSON.parse(json), lineIn(stack)),
    };
    const host = context.newObject();
    for (const [name, run] of Object.entries(functions)) {
      const exposed = context.newFunction(name, (...handles) => {
        const answer = run(...handles.map((handle) => context.getString(handle)));
        return typeof answer === "number" ? context.newNumber(answer) : undefined;
      });
      context.setProp(host, name, exposed);
    }
    return host;
  }

  #queue(target: string, json: string, line: number | undefined): number {
    const { limits } = this.#task;
    const id = ++this.#callCount;
    if (id > limits.calls) this.#fail(limitMessage("calls", limits), line);
    if (Buffer.byteLength(json) > MAX_ARGUMENTS_MIB * MIB)
      this.#fail(`A call's arguments are over the limit of ${MAX_ARGUMENTS_MIB} MiB.`, line);
    if (this.#error) return id;
    const [server, name, isWhole] = JSON.parse(target);
    const request = {
      server: server === null ? undefined : truncate(String(server), MAX_NAME_LENGTH),
      name: truncate(String(name), MAX_NAME_LENGTH),
      json: unmarkJson(json) || "null",
      line,
    };
    this.#queued.push({ id, request, isWhole: isWhole === true });
    return id;
  }

  #log(text: string): void {
    const logged = this.#logged;
    if (logged.length > MAX_LOG_LENGTH || logged.lines > MAX_LOG_LINES) return;
    const room = ++logged.lines > MAX_LOG_LINES ? 0 : MAX_LOG_LENGTH - logged.length;
    logged.length += text.length;
    const note = `[Logs past the limit of ${MAX_LOG_LINES} lines or ${MAX_LOG_LENGTH} characters are left out.]`;
    this.#send({ type: "log", text: text.length < room ? text : truncate(text, room) + note });
  }

  #finish(marked: string): void {
    if (Buffer.byteLength(marked) > MAX_OUTPUT_MIB * MIB) {
      this.#fail(`What it returns is over the limit of ${MAX_OUTPUT_MIB} MiB. Return less.`);
      return;
    }
    const json = unmarkJson(marked);
    this.#returned = { output: json.startsWith('"') ? JSON.parse(json) : json || undefined };
  }
}
