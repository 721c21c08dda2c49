import { existsSync } from "node:fs";
import { encodeJson, Failure, idleTurn, memoryBudget, pollWithin, sumOf } from "@toolyard/base";
import { isResponse, type Message } from "@toolyard/mcp";
import type { LaunchSpec, SupervisedProcess, Supervisor } from "../../processes/supervisor.ts";
import { MAX_MESSAGE_BYTES, type Transport, type TransportEvents } from "../../transport/transport.ts";
import { LineReader } from "./line-reader.ts";
import type { StderrLog } from "./stderr-log.ts";

/** After an exit, output may still be in the pipes, which a grandchild can hold open for ever. */
const LAST_OUTPUT_MS = 200;
const STALL_MS = 60_000;
/** A process that prints this much at once is read no faster than other work allows. */
const FLOOD_LENGTH = 4096;

/** A child process that speaks one JSON-RPC message a line. */
export class StdioTransport implements Transport {
  readonly #server: string;
  readonly #process: SupervisedProcess;
  readonly #stderr: StderrLog;
  readonly #events: TransportEvents;
  readonly #lines: LineReader;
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
    this.#lines = new LineReader(server, events, stderr);
    const { child } = this.#process;
    child.on("error", (error) => events.closed(`could not be started: ${describeSpawnError(error, launch)}`));
    child.on("exit", (code, signal) => {
      const report = async (): Promise<void> => {
        // Its last message may be a large one, which is still being parsed.
        await pollWithin(() => this.#lines.writableLength === 0, STALL_MS);
        events.closed(signal ? `was ended by ${signal}` : `exited with code ${code}`);
      };
      const timer = setTimeout(report, LAST_OUTPUT_MS);
      child.on("close", () => {
        clearTimeout(timer);
        void report();
      });
    });
    // When the system is out of descriptors there are no pipes, and the error event says so.
    if (child.pid === undefined) return;
    // A broken pipe means that the process is ending, which its exit reports better.
    child.stdin.on("error", () => {});
    child.stdout.pipe(this.#lines);
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr.write(text);
      if (text.length < FLOOD_LENGTH) return;
      child.stderr.pause();
      void idleTurn().then(() => child.stderr.resume());
    });
  }

  get memoryBytes(): number {
    return this.#process.memoryBytes();
  }

  send(message: Message): Promise<void> | undefined {
    const { pid, stdin } = this.#process.child;
    if (pid === undefined) return;
    if (stdin.writableLength > MAX_MESSAGE_BYTES) return this.#rejectBacklog();
    if (isResponse(message)) this.#lines.hasBeenAnswered = true;
    // Messages of one turn of the event loop share a system call.
    if (stdin.writableCorked === 0) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    const pieces = encodeJson({ jsonrpc: "2.0", ...message }).map(withoutLineSeparators);
    if (pieces.length > 1) return this.#sendLarge(pieces);
    stdin.write(`${pieces[0]}\n`);
  }

  stderr(): string {
    return this.#stderr.tail();
  }

  async close(): Promise<void> {
    await this.#process.stop();
    this.#lines.destroy();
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

  /** The message stays in memory until the process has read it, even if its caller has left. */
  async #sendLarge(pieces: Array<string | Buffer>): Promise<void> {
    const { stdin } = this.#process.child;
    const memory = memoryBudget.allocate(`server ${this.#server}`);
    if (!memory.tryKeep(sumOf(pieces.map(({ length }) => length))))
      throw new Failure(
        "overloaded",
        `Server "${this.#server}" has too many large requests still to read. Try again shortly.`,
      );
    for (const piece of pieces) stdin.write(piece);
    stdin.write("\n", () => memory.release());
  }
}

/** JSON may hold U+2028 and U+2029 as they are, but Node 24's `readline` ends a line at either. */
function withoutLineSeparators(json: string | Buffer): string | Buffer {
  if (!json.includes("\u2028") && !json.includes("\u2029")) return json;
  return json.toString().replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

function describeSpawnError(error: NodeJS.ErrnoException, { command, cwd }: LaunchSpec): string {
  if (error.code === "EACCES") return `"${command}" is not executable`;
  if (error.code !== "ENOENT") return error.message;
  if (!existsSync(cwd)) return `its working directory ${cwd} does not exist`;
  const hint = command.includes(" ") ? ' (arguments belong in "args")' : "";
  return `the command "${command}" was not found${hint}`;
}
