// The launcher confines its own process and then becomes the program. The build bundles it by itself.
import { writeSync } from "node:fs";
import { decodeInput, type LauncherInput } from "../launcher-input.ts";
import { execute, keepDescriptors } from "./execute.ts";
import { enterLandlock, landlockAbi } from "./landlock.ts";
import { SystemError } from "./libc.ts";
import { startLoopback } from "./loopback.ts";
import { enterNewRoot } from "./mounts.ts";
import { dropPrivileges } from "./privileges.ts";
import { enterSeccomp } from "./seccomp.ts";

/** What a shell exits with when it cannot execute a command. */
const CANNOT_EXECUTE = 126;

function launch({ plan, argv, environ }: LauncherInput): void {
  const { mechanism, program } = plan;
  keepDescriptors();
  if (mechanism.kind === "namespaces") {
    if (!plan.network) startLoopback();
    enterNewRoot(plan);
    dropPrivileges();
  } else {
    dropPrivileges();
    enterLandlock(plan, mechanism.abi);
    enterSeccomp(mechanism.abi, plan.network);
  }
  process.chdir(plan.cwd);
  if (program === undefined) {
    if (mechanism.kind === "landlock") writeSync(1, String(landlockAbi()));
    return;
  }
  try {
    execute(program, argv, environ);
  } catch (error) {
    if (!(error instanceof SystemError) || !["ENOENT", "EACCES"].includes(error.code)) throw error;
    throw new Error(`${program} cannot be executed: its interpreter is missing, or outside the sandbox`);
  }
}

try {
  const input = decodeInput(process.env);
  if (!input) throw new Error("only Toolyard runs this program");
  launch(input);
} catch (error) {
  writeSync(2, `sandbox: ${error instanceof Error ? error.message : error}\n`);
  process.exitCode = CANNOT_EXECUTE;
}
