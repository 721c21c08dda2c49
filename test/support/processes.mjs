import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Resolves with the first truthy value of `check`. */
export async function until(check, what = String(check), ms = 30_000) {
  const deadline = Date.now() + ms;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(40);
  }
}

/** Starts a process and keeps what it prints. */
export function start(command, args, options = {}) {
  const child = spawn(command, args, options);
  const running = {
    child,
    pid: child.pid,
    stdout: "",
    stderr: "",
    /** Resolves with the exit code, or the name of the signal. */
    exited: once(child, "close").then(([code, signal]) => code ?? signal),
    get hasExited() {
      return child.exitCode !== null || child.signalCode !== null;
    },
    printed(pattern) {
      return until(
        () => {
          const match = pattern.exec(running.stdout + running.stderr);
          if (!match && running.hasExited)
            throw new Error(`It exited before printing ${pattern}:\n${running.stdout}${running.stderr}`);
          return match;
        },
        `${pattern} in the output of ${command} ${args.join(" ")}`,
      );
    },
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return running.exited;
    },
  };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      running[stream] += text;
    });
  }
  return running;
}

/** Waits for the process to print `pattern`. If it does not, it is killed, since the caller gets no handle on it. */
export async function readyOrKilled(running, pattern) {
  try {
    return await running.printed(pattern);
  } catch (error) {
    await running.stop("SIGKILL");
    throw error;
  }
}

/** Runs a process to its end. */
export async function run(command, args, { input = "", ...options } = {}) {
  const running = start(command, args, options);
  running.child.stdin.on("error", () => {}).end(input);
  const code = await running.exited;
  return { code, stdout: running.stdout, stderr: running.stderr };
}

/** A zombie counts as ended: in a container with no init, nothing reaps an orphan. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}
