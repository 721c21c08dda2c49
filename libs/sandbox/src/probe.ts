import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { findLauncher } from "./installation.ts";
import { LANDLOCK_ABI } from "./landlock-abi.ts";
import { type Backend, launcherCommand } from "./launcher-command.ts";
import { findUnshare } from "./namespaces.ts";
import type { Plan } from "./policy/plan.ts";

const PROBE_TIMEOUT_MS = 30_000;
const PROCESSORS = ["x64", "arm64"];

export type ProbeResult = { backend: Backend } | { reason: string };

/** Finds the best sandbox that this system offers, by trying each. */
export function probe(): ProbeResult {
  if (process.platform !== "linux") return { reason: "the sandbox needs Linux" };
  if (!PROCESSORS.includes(process.arch)) return { reason: "the sandbox needs an x64 or arm64 processor" };
  const launcher = findLauncher();
  if (!launcher) return { reason: "dist/sandbox-launcher.cjs is missing from Toolyard's installation" };

  const command = findUnshare();
  let namespaceFailure = "unshare is not installed";
  for (const needsUserNamespace of process.getuid?.() === 0 ? [false, true] : [true]) {
    if (!command) break;
    const backend: Backend = {
      launcher,
      mechanism: { kind: "namespaces" },
      unshare: { command, needsUserNamespace },
    };
    const failure = failureOf(runProbe(backend));
    if (!failure) return { backend };
    namespaceFailure = failure;
  }

  const result = runProbe({ launcher, mechanism: { kind: "landlock", abi: LANDLOCK_ABI.refer } });
  const failure = failureOf(result);
  if (!failure) return { backend: { launcher, mechanism: { kind: "landlock", abi: Number(result.stdout) } } };
  return { reason: `neither namespaces (${namespaceFailure}) nor Landlock (${failure}) can be used here` };
}

function runProbe(backend: Backend): SpawnSyncReturns<string> {
  const plan: Plan = {
    mechanism: backend.mechanism,
    paths: [{ path: "/", access: "read" }],
    network: true,
    unlisted: [],
    cwd: "/",
  };
  const { command, args, env, cwd } = launcherCommand(backend, { plan, argv: [], environ: [] });
  return spawnSync(command, args, {
    env,
    cwd,
    encoding: "utf8",
    timeout: PROBE_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
}

function failureOf({ status, signal, error, stderr }: SpawnSyncReturns<string>): string | undefined {
  if (status === 0) return undefined;
  const lines = (error?.message ?? stderr).trim().split("\n");
  const line = lines.find((text) => text.includes("Error: ")) ?? lines[0];
  return line?.replace(/^sandbox: /, "") || `the trial ended with ${signal ?? `code ${status}`}`;
}
