import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { findLauncher } from "./installation.ts";
import { LANDLOCK_ABI } from "./landlock-abi.ts";
import { type Backend, launcherCommand } from "./launcher-command.ts";
import { findUnshare } from "./namespaces.ts";
import type { Plan } from "./plan.ts";

const TRIAL_MS = 30_000;
const PROCESSORS = ["x64", "arm64"];

export type Probed = { backend: Backend } | { reason: string };

/** Finds the best sandbox that this system offers, by trying each. */
export function probe(): Probed {
  if (process.platform !== "linux") return { reason: "the sandbox needs Linux" };
  if (!PROCESSORS.includes(process.arch)) return { reason: "the sandbox needs an x64 or arm64 processor" };
  const launcher = findLauncher();
  if (!launcher) return { reason: "dist/sandbox-launcher.cjs is missing from Toolyard's installation" };

  const command = findUnshare();
  let namespaceFault = "unshare is not installed";
  for (const needsUserNamespace of process.getuid?.() === 0 ? [false, true] : [true]) {
    if (!command) break;
    const backend: Backend = {
      launcher,
      mechanism: { kind: "namespaces" },
      unshare: { command, needsUserNamespace },
    };
    const fault = faultOf(tryOut(backend));
    if (!fault) return { backend };
    namespaceFault = fault;
  }

  const trial = tryOut({ launcher, mechanism: { kind: "landlock", abi: LANDLOCK_ABI.refer } });
  const fault = faultOf(trial);
  if (!fault) return { backend: { launcher, mechanism: { kind: "landlock", abi: Number(trial.stdout) } } };
  return { reason: `neither namespaces (${namespaceFault}) nor Landlock (${fault}) can be used here` };
}

function tryOut(backend: Backend): SpawnSyncReturns<string> {
  const plan: Plan = {
    mechanism: backend.mechanism,
    paths: [{ path: "/", access: "read" }],
    network: true,
    unlisted: [],
    cwd: "/",
  };
  const { command, args, env, cwd } = launcherCommand(backend, { plan, argv: [], environ: [] });
  return spawnSync(command, args, { env, cwd, encoding: "utf8", timeout: TRIAL_MS, killSignal: "SIGKILL" });
}

function faultOf({ status, signal, error, stderr }: SpawnSyncReturns<string>): string | undefined {
  if (status === 0) return undefined;
  const lines = (error?.message ?? stderr).trim().split("\n");
  const line = lines.find((text) => text.includes("Error: ")) ?? lines[0];
  return line?.replace(/^sandbox: /, "") || `the trial ended with ${signal ?? `code ${status}`}`;
}
