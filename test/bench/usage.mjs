import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

/** The CPU time that these processes have used, in all their threads and without their children's. */
export function cpuMicroseconds(pids) {
  const ticksASecond = Number(execFileSync("getconf", ["CLK_TCK"], { encoding: "utf8" }));
  let ticks = 0;
  for (const pid of pids) {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // proc_pid_stat(5): utime and stime are fields 14 and 15. Field 2, the name, may hold spaces.
    const [user, system] = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .slice(11, 13);
    ticks += Number(user) + Number(system);
  }
  return (ticks / ticksASecond) * 1e6;
}

export function residentMebibytes(pids) {
  let kibibytes = 0;
  for (const pid of pids) {
    kibibytes += Number(/^VmRSS:\s*(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))[1]);
  }
  return kibibytes / 1024;
}

/** Resolves with the work's result, and with the process's highest RSS meanwhile. */
export async function peakMebibytes(pid, work) {
  // proc_pid_clear_refs(5): this resets the peak to the present size.
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  const result = await work();
  return [
    result,
    Number(/^VmHWM:\s*(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))[1]) / 1024,
  ];
}
