import { readdirSync, readFileSync } from "node:fs";

/** Signals a process group, and says whether it still had a member. Signal 0 only asks. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    process.kill(-group, signal);
    return true;
  } catch {
    return false;
  }
}

/** What is known of one running process. */
export interface ProcessFacts {
  group: number;
  /** What it has in memory, less the files and pages that it shares with others. */
  privateBytes: number;
}

/**
 * A process and its descendants. Browsers and daemons leave their parent's group; Linux lets us
 * follow them through /proc, and elsewhere nothing is found.
 */
export function processesUnder(pid: number): ProcessFacts[] {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "latin1");
    const field = (name: string): number =>
      Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(status)?.[1] ?? 0);
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // The fields after the command's name, which may itself hold spaces, are state, parent and group.
    const [, , group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const own = { group: Number(group), privateBytes: (field("RssAnon") + field("VmSwap")) * 1024 };
    return [own, ...childrenOf(pid).flatMap(processesUnder)];
  } catch {
    return [];
  }
}

function childrenOf(pid: number): number[] {
  return readdirSync(`/proc/${pid}/task`).flatMap((thread) => {
    try {
      return readFileSync(`/proc/${pid}/task/${thread}/children`, "latin1")
        .split(" ")
        .filter(Boolean)
        .map(Number);
    } catch {
      // The thread ended as we looked.
      return [];
    }
  });
}
