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

export interface ProcessInfo {
  group: number;
  /** The process's memory, less mapped files and the pages that it shares with others. */
  privateBytes: number;
}

/**
 * A process and its descendants. Browsers and daemons leave their parent's group; Linux lets us
 * follow them through /proc, and elsewhere nothing is found.
 */
export function processTree(pid: number): ProcessInfo[] {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "latin1");
    const field = (name: string): number =>
      Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(status)?.[1] ?? 0);
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // The fields after the command's name, which may itself hold spaces, are state, parent and group.
    const [, , group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const own = { group: Number(group), privateBytes: (field("RssAnon") + field("VmSwap")) * 1024 };
    return [own, ...childrenOf(pid).flatMap(processTree)];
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
      // The thread ended while it was being read.
      return [];
    }
  });
}
