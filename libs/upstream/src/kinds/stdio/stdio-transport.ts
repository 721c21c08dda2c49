import { existsSync } from "node:fs";
import { Failure, stringifyJson } from "@toolyard/base";
import type { Message } from "@toolyard/mcp";
import type { LaunchSpec, SupervisedProcess, Supervisor } from "../../processes/supervisor.ts";
import {
  MAX_MESSAGE_BYTES,
  type Transport,
  type TransportEvents,
  tryParseJson,
} from "../../transport/transport.ts";
import { type StderrLog, unlessOverlong } from "./stderr-log.ts";

/** After an exit, output may still be in the pipes, which a grandchild can hold open for ever. */
const LAST_OUTPUT_MS = 200;
const NEWLINE = 0x0a;
const STALL_MS = 60_000;

/** A child process that speaks one JSON-RPC message a line. */
export class StdioTransport implements Transport {
  readonly #server: string;
  readonly #process: SupervisedProcess;
  readonly #stderr: StderrLog;
  readonly #events: TransportEvents;
  #partial: Buffer[] = [];
  #partialBytes = 0;
  #stallTimer: NodeJS.Timeout | undefined;

  constructor(
    server: string,
    launch: LaunchSpec,
    supervisor: Supervisor,
    stderr: StderrLog,
    events: TransportEvents,
  ) {
    this.#server = server;
    this.#process = supervisor.start(launch);
    this.#stderr = stderr;
    this.#events = events;
    const { child } = this.#process;
    child.on("error", (error) => events.closed(`could not be started: ${describeSpawnError(error, launch)}`));
    child.on("exit", (code, signal) => {
      const report = (): void =>
        events.closed(signal ? `was ended by ${signal}` : `exited with code ${code}`);
      const timer = setTimeout(report, LAST_OUTPUT_MS);
      child.on("close", () => {
        clearTimeout(timer);
        report();
      });
    });
    // When the system is out of descriptors there are no pipes, and the error event says so.
    if (child.pid === undefined) return;
    // A broken pipe means that the process is ending, which its exit reports better.
    child.stdin.on("error", () => {});
    child.stdout.on("data", (chunk: Buffer) => this.#read(chunk));
    child.stderr.setEncoding("utf8").on("data", (text: string) => stderr.write(text));
  }

  get memoryBytes(): number {
    return this.#process.memoryBytes();
  }

  send(message: Message): Promise<never> | undefined {
    const { pid, stdin } = this.#process.child;
    if (pid === undefined) return;
    if (stdin.writableLength > MAX_MESSAGE_BYTES) return this.#rejectBacklog();
    // Messages of one turn of the event loop share a system call.
    if (stdin.writableCorked === 0) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    stdin.write(lineOf({ jsonrpc: "2.0", ...message }));
  }

  stderr(): string {
    return this.#stderr.tail();
  }

  async close(): Promise<void> {
    await this.#process.stop();
    this.#stderr.write("\n");
    for (const pipe of this.#process.child.stdio ?? []) pipe?.destroy();
  }

  /** Other callers' calls may be running here, so a backlog ends the process only if it lasts. */
  #rejectBacklog(): Promise<never> {
    if (!this.#stallTimer) {
      this.#stallTimer = setTimeout(
        () => this.#events.closed("has stopped reading its input"),
        STALL_MS,
      ).unref();
      this.#process.child.stdin.once("drain", () => {
        clearTimeout(this.#stallTimer);
        this.#stallTimer = undefined;
      });
    }
    const message = `Server "${this.#server}" has over 64 MiB of requests still to read. Try again shortly.`;
    return Promise.reject(new Failure("overloaded", message));
  }

  #read(chunk: Buffer): void {
    const otherOutput: string[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      const last = chunk.subarray(start, end);
      const line = this.#partial.length === 0 ? last : Buffer.concat([...this.#partial, last]);
      this.#partial = [];
      this.#partialBytes = 0;
      // `trim` also removes a byte order mark.
      const text = line.toString().trim();
      const isMessage = text.startsWith("{") && this.#events.message(tryParseJson(text));
      if (!isMessage && text !== "") otherOutput.push(`[stdout] ${unlessOverlong(text)}`);
      start = end + 1;
    }
    if (otherOutput.length > 0) this.#stderr.addLines(otherOutput);
    if (start === chunk.length) return;
    this.#partialBytes += chunk.length - start;
    if (this.#partialBytes <= MAX_MESSAGE_BYTES) this.#partial.push(chunk.subarray(start));
    else this.#events.closed("sent a message over the limit of 64 MiB");
  }
}

/** JSON may hold U+2028 and U+2029 as they are, but Node 24's `readline` ends a line at either. */
function lineOf(message: object): string {
  return `${stringifyJson(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;
}

function describeSpawnError(error: NodeJS.ErrnoException, { command, cwd }: LaunchSpec): string {
  if (error.code === "EACCES") return `"${command}" is not executable`;
  if (error.code !== "ENOENT") return error.message;
  if (!existsSync(cwd)) return `its working directory ${cwd} does not exist`;
  const hint = command.includes(" ") ? ' (arguments belong in "args")' : "";
  return `the command "${command}" was not found${hint}`;
}
