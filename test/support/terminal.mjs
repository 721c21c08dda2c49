import { TOOLYARD } from "./home.mjs";
import { start } from "./processes.mjs";

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** The arguments with which `script` runs a program on a pseudo-terminal. */
export function terminalArgs(program, args) {
  const command = `stty cols 120 rows 40; exec ${[program, ...args].map(quote).join(" ")}`;
  return ["--quiet", "--return", "--flush", "--command", command, "/dev/null"];
}

/**
 * Starts `toolyard` on a pseudo-terminal, which util-linux's `script` provides. `stdout` is what
 * reaches the terminal, and a command that dies of a signal exits with 128 plus its number.
 */
export function startOnTerminal(home, args, env = {}) {
  const running = start("script", terminalArgs(process.execPath, [TOOLYARD, ...args]), {
    cwd: home.dir,
    env: { PATH: process.env.PATH, HOME: home.dir, TERM: "xterm", ...env },
  });
  return Object.assign(running, { type: (keys) => running.child.stdin.write(keys) });
}
