import { once } from "node:events";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { onAbort, settlesWithin } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import { allows } from "@toolyard/guardian";
import { type Launch, sandboxSupport } from "@toolyard/sandbox";
import type { Supervisor } from "@toolyard/upstream";
import which from "which";
import { OutputCapture } from "./output-capture.ts";
import { inSandbox, type Sandbox } from "./sandbox.ts";

/** After an exit, output may still be in the pipes, which a process in the background can hold open. */
const LAST_OUTPUT_MS = 1000;
const PROBE_TIMEOUT_MS = 20_000;
/** Node's pipes are sockets, and `>/dev/stderr` cannot open a socket. */
const THROUGH_PIPES = 'exec "$@" </dev/null 2> >(command -p cat >&2) > >(command -p cat)';
/** A caller's variables travel under other names, so that one such as LD_PRELOAD acts on its command alone. */
const PACKED_PREFIX = "TOOLYARD_SET_";
const UNPACK = `for _n in "\${!${PACKED_PREFIX}@}"; do export "\${_n#${PACKED_PREFIX}}=\${!_n}"; unset "$_n"; done; exec "$@"`;

export interface ShellCommand {
  command: string;
  directory: string;
  env: Record<string, string>;
  timeoutMs: number;
  onOutput?(text: string): void;
}

export interface ShellResult {
  stdout: string;
  stderr: string;
  /** After a signal, this is 128 plus the signal's number, as in a shell. */
  exitCode: number;
  timedOut: boolean;
}

export interface ShellOptions {
  supervisor: Supervisor;
  env: Record<string, string>;
  sandbox?: Sandbox;
}

/** Runs commands in bash, and stops what they leave running. Only a sandbox with namespaces can stop a daemon. */
export class Shell {
  /** Where commands run when no directory is allowed. */
  readonly scratch: string;
  readonly #options: ShellOptions;
  readonly #bash: string;

  private constructor(options: ShellOptions, scratch: string, bash: string) {
    this.#options = options;
    this.scratch = scratch;
    this.#bash = bash;
  }

  /** Throws a `ConfigError` if bash is missing, or if the requested sandbox does not work. */
  static async open(options: ShellOptions): Promise<Shell> {
    const { env, sandbox } = options;
    const found = await which("bash", { path: env.PATH, nothrow: true });
    if (!found) throw new ConfigError("The shell tool needs bash, which is not on the PATH.");
    const bash = await realpath(found);
    const support = sandbox && sandboxSupport();
    if (support && !support.isAvailable)
      throw new ConfigError(`The sandbox cannot start: ${support.reason}.`);
    const scratch = await realpath(await mkdtemp(join(tmpdir(), "toolyard-scratch-")));
    const shell = new Shell(options, scratch, bash);
    if (!sandbox) return shell;
    const probe = { command: "true", directory: scratch, env: {}, timeoutMs: PROBE_TIMEOUT_MS };
    const { exitCode, stderr } = await shell.run(probe, new AbortController().signal);
    if (exitCode === 0) return shell;
    await shell.close();
    throw new ConfigError(
      `The sandbox cannot start: ${stderr.trim() || `its trial exited with ${exitCode}`}`,
    );
  }

  async run(run: ShellCommand, signal: AbortSignal): Promise<ShellResult> {
    signal.throwIfAborted();
    const { child, stop } = this.#options.supervisor.start(this.#launchOf(run));
    if (child.pid === undefined) await once(child, "spawn");
    const output = { stdout: new OutputCapture(), stderr: new OutputCapture() };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text: string) => {
        output[stream].add(text);
        run.onOutput?.(text);
      });
    }
    const [exited, closed] = [once(child, "exit"), once(child, "close")];
    const stopListening = onAbort(signal, stop);
    const timedOut = !(await settlesWithin(exited, run.timeoutMs));
    if (!timedOut) await settlesWithin(closed, LAST_OUTPUT_MS);
    await stop();
    await settlesWithin(closed, LAST_OUTPUT_MS);
    stopListening();
    for (const pipe of child.stdio) pipe?.destroy();
    signal.throwIfAborted();
    const exitCode = child.exitCode ?? 128 + constants.signals[child.signalCode ?? "SIGKILL"];
    return { stdout: String(output.stdout), stderr: String(output.stderr), exitCode, timedOut };
  }

  close(): Promise<void> {
    return rm(this.scratch, { recursive: true, force: true });
  }

  /** Sandboxes a program that only reads `cwd`, if there is a sandbox and it allows that folder. */
  confine(launch: Launch): Launch {
    const { sandbox } = this.#options;
    if (!sandbox || !allows(sandbox.directories, launch.cwd, "read")) return launch;
    return inSandbox(launch, sandbox, this.scratch);
  }

  #launchOf({ command, directory, env }: ShellCommand): Launch {
    const { sandbox, env: inherited } = this.#options;
    const variables = Object.entries(env).map(([name, value]) => [PACKED_PREFIX + name, value]);
    const plain = {
      command: this.#bash,
      args: [...(variables.length > 0 ? [...bashArgs(UNPACK), this.#bash] : []), ...bashArgs(command)],
      cwd: directory,
      env: { ...inherited, ...Object.fromEntries(variables) },
    };
    const inner = sandbox ? inSandbox(plain, sandbox, this.scratch) : plain;
    const args = [...bashArgs(THROUGH_PIPES), inner.command, ...inner.args];
    return { ...inner, command: this.#bash, args };
  }
}

function bashArgs(script: string): string[] {
  return ["--noprofile", "--norc", "-c", "--", script, "bash"];
}
