import { accessSync, constants, existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type Launch, SandboxError } from "./launch.ts";

/** Where Node looks when the environment has no PATH. */
const DEFAULT_PATH = "/usr/bin:/bin";

/** Finds the file that spawning would execute, or throws with the message of a failed spawn. */
export function findProgram({ command, cwd, env }: Launch): string {
  if (!existsSync(cwd)) throw new SandboxError(`its working directory ${cwd} does not exist`);
  if (!statSync(cwd).isDirectory()) throw new SandboxError(`its working directory ${cwd} is not a folder`);
  const folders = command.includes("/") ? [""] : (env.PATH ?? DEFAULT_PATH).split(":");
  const found = folders.map((folder) => resolve(cwd, folder, command)).filter((path) => existsSync(path));
  const program = found.find(isExecutable);
  if (program) return program;
  if (found.length > 0) throw new SandboxError(`"${command}" is not executable`);
  const hint = command.includes(" ") ? ' (arguments belong in "args")' : "";
  throw new SandboxError(`the command "${command}" was not found${hint}`);
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
