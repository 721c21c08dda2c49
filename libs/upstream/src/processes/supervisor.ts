import { type ChildProcessWithoutNullStreams, execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { StdioTarget } from "@toolyard/config";
import spawn from "cross-spawn";
import { processTree, signalGroup } from "./groups.ts";
import { Watchdog } from "./watchdog.ts";

/** How long a tree gets to end by itself once its input is closed, and then after SIGTERM. */
const INPUT_GRACE_MS = 250;
const TERM_GRACE_MS = 1500;
const POLL_MS = 25;
/** How often to look for descendants in groups of their own, which are lost once their parent dies. */
const SCAN_MS = 2000;
/** One tree is scanned at a time, so that hundreds of trees do not delay calls. */
const MIN_SCAN_GAP_MS = 10;

const HAS_GROUPS = process.platform !== "win32";

export type LaunchSpec = Pick<StdioTarget, "command" | "args" | "env" | "cwd">;

export interface SupervisedProcess {
  child: ChildProcessWithoutNullStreams;
  /** The memory of the process and its descendants at the last scan. */
  memoryBytes(): number;
  /** Ends the process and all that it started. */
  stop(): Promise<void>;
}

/** Starts processes, and ensures that no process tree outlives its purpose or this process. */
export class Supervisor {
  /** Each child's process groups. */
  readonly #trees = new Map<ChildProcessWithoutNullStreams, Set<number>>();
  readonly #stopping = new Set<Promise<void>>();
  readonly #watchdog = new Watchdog();
  readonly #memory = new WeakMap<ChildProcessWithoutNullStreams, number>();
  #unscanned: ChildProcessWithoutNullStreams[] = [];
  #scanTimer = setTimeout(() => this.#scanNext(), SCAN_MS).unref();

  get count(): number {
    return this.#trees.size;
  }

  start({ command, args, env, cwd }: LaunchSpec): SupervisedProcess {
    // cross-spawn resolves Windows' .cmd shims and quotes for them; elsewhere it is plain spawn.
    const child = spawn(command, args, {
      env,
      cwd,
      stdio: ["pipe", "pipe", "pipe", ...(HAS_GROUPS ? this.#watchdog.beforeSpawn() : [])],
      detached: HAS_GROUPS,
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams;
    if (child.pid !== undefined && HAS_GROUPS) this.#trees.set(child, new Set([child.pid]));
    this.#updateWatchdog();
    let stopped: Promise<void> | undefined;
    const stop = (): Promise<void> => {
      if (stopped) return stopped;
      const stopping = HAS_GROUPS ? this.#stopGroups(child) : stopWindowsTree(child);
      this.#stopping.add(stopping);
      stopped = stopping.finally(() => this.#stopping.delete(stopping));
      return stopped;
    };
    return { child, stop, memoryBytes: () => this.#memory.get(child) ?? 0 };
  }

  /** Resolves when the trees that are being stopped have ended. */
  async stopped(): Promise<void> {
    await Promise.all(this.#stopping);
  }

  /** Waits for the trees that are being stopped. The watchdog ends any others. */
  async close(): Promise<void> {
    clearTimeout(this.#scanTimer);
    await this.stopped();
    this.#watchdog.close();
  }

  async #stopGroups(child: ChildProcessWithoutNullStreams): Promise<void> {
    const groups = this.#trees.get(child);
    if (!groups) return;
    // Yields, so that the reply to the process's last call is sent first.
    await sleep(0);
    this.#scan(child);
    child.stdin.end();
    await untilEmpty(groups, INPUT_GRACE_MS);
    for (const group of groups) signalGroup(group, "SIGTERM");
    await untilEmpty(groups, TERM_GRACE_MS);
    this.#scan(child);
    for (const group of groups) signalGroup(group, "SIGKILL");
    this.#trees.delete(child);
    this.#updateWatchdog();
  }

  #scanNext(): void {
    if (this.#unscanned.length === 0) this.#unscanned = [...this.#trees.keys()];
    const child = this.#unscanned.pop();
    if (child) this.#scan(child);
    const trees = Math.max(this.#trees.size, this.#unscanned.length, 1);
    const gap = Math.max(SCAN_MS / trees, MIN_SCAN_GAP_MS);
    this.#scanTimer = setTimeout(() => this.#scanNext(), gap).unref();
  }

  #scan(child: ChildProcessWithoutNullStreams): void {
    const groups = this.#trees.get(child);
    if (!groups) return;
    const before = [...groups].join();
    dropEmptyGroups(groups);
    if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
      const processes = processTree(child.pid);
      for (const { group } of processes) groups.add(group);
      const bytes = processes.reduce((sum, { privateBytes }) => sum + privateBytes, 0);
      this.#memory.set(child, bytes);
    }
    if ([...groups].join() !== before) this.#updateWatchdog();
  }

  #updateWatchdog(): void {
    this.#watchdog.setGroups([...this.#trees.values()].flatMap((groups) => [...groups]));
  }
}

/** The system can reuse an empty group's id for another program, so it must never be signalled again. */
function dropEmptyGroups(groups: Set<number>): void {
  for (const group of groups) {
    if (!signalGroup(group, 0)) groups.delete(group);
  }
}

async function untilEmpty(groups: Set<number>, ms: number): Promise<void> {
  for (let waited = 0; waited < ms && groups.size > 0; waited += POLL_MS) {
    await sleep(POLL_MS);
    dropEmptyGroups(groups);
  }
}

function stopWindowsTree(child: ChildProcessWithoutNullStreams): Promise<void> {
  if (child.pid === undefined || child.exitCode !== null) return Promise.resolve();
  return new Promise((resolve) =>
    execFile("taskkill", ["/pid", String(child.pid), "/T", "/F"], () => resolve()),
  );
}
