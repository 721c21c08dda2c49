import { type ChildProcessWithoutNullStreams, execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { StdioTarget } from "@toolyard/config";
import spawn from "cross-spawn";
import { processesUnder, signalGroup } from "./groups.ts";
import { Watchdog } from "./watchdog.ts";

/** How long a tree gets to end by itself once its input is closed, and then after SIGTERM. */
const INPUT_GRACE_MS = 250;
const TERM_GRACE_MS = 1500;
const POLL_MS = 25;
/** How often to look for descendants in groups of their own, which are lost once their parent dies. */
const SURVEY_MS = 2000;
/** One tree is surveyed at a time, so that hundreds of them do not hold up the calls. */
const MIN_SURVEY_GAP_MS = 10;

const HAS_GROUPS = process.platform !== "win32";

export type Launch = Pick<StdioTarget, "command" | "args" | "env" | "cwd">;

export interface Supervised {
  child: ChildProcessWithoutNullStreams;
  /** What the process and its descendants held at their last survey. */
  memoryBytes(): number;
  /** Ends the process and all that it started. */
  stop(): Promise<void>;
}

/** Starts processes, and sees to it that no tree outlives its purpose or this process. */
export class Supervisor {
  /** Each child's process groups. */
  readonly #trees = new Map<ChildProcessWithoutNullStreams, Set<number>>();
  readonly #stopping = new Set<Promise<void>>();
  readonly #watchdog = new Watchdog();
  readonly #memory = new WeakMap<ChildProcessWithoutNullStreams, number>();
  #unsurveyed: ChildProcessWithoutNullStreams[] = [];
  #nextSurvey = setTimeout(() => this.#surveyNext(), SURVEY_MS).unref();

  get count(): number {
    return this.#trees.size;
  }

  start({ command, args, env, cwd }: Launch): Supervised {
    // cross-spawn resolves Windows' .cmd shims and quotes for them; elsewhere it is plain spawn.
    const child = spawn(command, args, {
      env,
      cwd,
      stdio: ["pipe", "pipe", "pipe", ...(HAS_GROUPS ? this.#watchdog.expect() : [])],
      detached: HAS_GROUPS,
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams;
    if (child.pid !== undefined && HAS_GROUPS) this.#trees.set(child, new Set([child.pid]));
    this.#report();
    let stopped: Promise<void> | undefined;
    const stop = (): Promise<void> => {
      stopped ??= this.#track(HAS_GROUPS ? this.#stopGroups(child) : stopWindowsTree(child));
      return stopped;
    };
    return { child, stop, memoryBytes: () => this.#memory.get(child) ?? 0 };
  }

  /** Waits for the trees that are being stopped. The watchdog takes any that are not. */
  async close(): Promise<void> {
    clearTimeout(this.#nextSurvey);
    await Promise.all(this.#stopping);
    this.#watchdog.close();
  }

  #track(stopping: Promise<void>): Promise<void> {
    this.#stopping.add(stopping);
    return stopping.finally(() => this.#stopping.delete(stopping));
  }

  async #stopGroups(child: ChildProcessWithoutNullStreams): Promise<void> {
    const groups = this.#trees.get(child);
    if (!groups) return;
    // The reply that made this process needless goes out first.
    await sleep(0);
    this.#survey(child);
    child.stdin.end();
    await untilEmpty(groups, INPUT_GRACE_MS);
    for (const group of groups) signalGroup(group, "SIGTERM");
    await untilEmpty(groups, TERM_GRACE_MS);
    this.#survey(child);
    for (const group of groups) signalGroup(group, "SIGKILL");
    this.#trees.delete(child);
    this.#report();
  }

  #surveyNext(): void {
    if (this.#unsurveyed.length === 0) this.#unsurveyed = [...this.#trees.keys()];
    const child = this.#unsurveyed.pop();
    if (child) this.#survey(child);
    const gap = Math.max(
      SURVEY_MS / Math.max(this.#trees.size, this.#unsurveyed.length, 1),
      MIN_SURVEY_GAP_MS,
    );
    this.#nextSurvey = setTimeout(() => this.#surveyNext(), gap).unref();
  }

  #survey(child: ChildProcessWithoutNullStreams): void {
    const groups = this.#trees.get(child);
    if (!groups) return;
    const before = [...groups].join();
    forgetEmpty(groups);
    if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
      const processes = processesUnder(child.pid);
      for (const { group } of processes) groups.add(group);
      this.#memory.set(
        child,
        processes.reduce((sum, { privateBytes }) => sum + privateBytes, 0),
      );
    }
    if ([...groups].join() !== before) this.#report();
  }

  #report(): void {
    this.#watchdog.guard([...this.#trees.values()].flatMap((groups) => [...groups]));
  }
}

/** An empty group's number can be given to a stranger, so it must never be signalled again. */
function forgetEmpty(groups: Set<number>): void {
  for (const group of groups) {
    if (!signalGroup(group, 0)) groups.delete(group);
  }
}

async function untilEmpty(groups: Set<number>, ms: number): Promise<void> {
  for (let waited = 0; waited < ms && groups.size > 0; waited += POLL_MS) {
    await sleep(POLL_MS);
    forgetEmpty(groups);
  }
}

function stopWindowsTree(child: ChildProcessWithoutNullStreams): Promise<void> {
  if (child.pid === undefined || child.exitCode !== null) return Promise.resolve();
  return new Promise((resolve) =>
    execFile("taskkill", ["/pid", String(child.pid), "/T", "/F"], () => resolve()),
  );
}
