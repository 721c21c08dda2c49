import { type ChildProcessByStdio, spawn } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import type { Writable } from "node:stream";

/**
 * Each line of input is the full list of our process groups. Input ends when this process does,
 * however it dies. A shell does the job in one megabyte, where a second Node would take forty.
 *
 * A line of "+" says that a child is being started. If this process dies before it can send the
 * child's group, the watchdog finds the child by a marker: a file that both of them have open.
 */
const SCRIPT = `
trap '' HUP INT TERM
groups=
starting=
while read -r line; do
  if [ "$line" = + ]; then starting=yes; else starting= groups=$line; fi
done
[ -z "$starting" ] || for process in /proc/[0-9]*; do
  [ $process != /proc/$$ ] && [ $process/fd/3 -ef /proc/$$/fd/3 ] && groups="$groups \${process#/proc/}"
done
[ -n "$groups" ] || exit 0
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 1
for group in $groups; do kill -s KILL -- "-$group"; done
`;

/** Linux has this file for each process, and it reveals nothing. */
const MARKER_FILE = "/proc/self/comm";

/** Ends our children if we are killed before we can do it ourselves. */
export class Watchdog {
  #input: Writable | undefined;
  #groups: number[] = [];
  #markerFds: number[] | undefined;

  /** Call this before a child is started, and `setGroups` after. Returns the child's descriptors from 3 up. */
  beforeSpawn(): number[] {
    this.#input ??= this.#start();
    this.#input.write("+\n");
    return this.#markerFds ?? [];
  }

  setGroups(groups: number[]): void {
    this.#groups = groups;
    if (groups.length > 0) this.#input ??= this.#start();
    this.#input?.write(`${groups.join(" ")}\n`);
  }

  close(): void {
    this.#input?.end();
    this.#input = undefined;
    for (const descriptor of this.#markerFds ?? []) closeSync(descriptor);
    this.#markerFds = undefined;
  }

  #start(): Writable {
    this.#markerFds ??= existsSync(MARKER_FILE) ? [openSync(MARKER_FILE, "r")] : [];
    const shell = spawn("/bin/sh", ["-c", SCRIPT, "toolyard-watchdog"], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore", ...this.#markerFds],
      env: { PATH: process.env.PATH },
    }) as ChildProcessByStdio<Writable, null, null>;
    shell.unref();
    // An image with no shell has no watchdog; its runtime ends the whole container instead.
    shell.on("error", () => {});
    shell.stdin.on("error", () => {});
    shell.on("exit", () => {
      if (this.#input !== shell.stdin) return;
      this.#input = undefined;
      this.setGroups(this.#groups);
    });
    return shell.stdin;
  }
}
