import { realpathSync } from "node:fs";
import { LANDLOCK_ABI } from "./landlock-abi.ts";
import { type Launch, SandboxError } from "./launch.ts";
import { type Backend, launcherCommand } from "./launcher-command.ts";
import type { Policy } from "./policy/plan.ts";
import { type ProbeResult, probe } from "./probe.ts";

export type SandboxSupport =
  | { isAvailable: false; reason: string }
  | { isAvailable: true; hidesCommandLines: boolean; warnings: string[] };

const SIGNALS_WARNING =
  "This kernel's sandbox cannot stop every signal from a server to other processes. Use Linux 6.12 or later, or allow user namespaces.";

let probed: ProbeResult | undefined;

/** The first call probes the system, and blocks until the probe ends. */
export function sandboxSupport(): SandboxSupport {
  probed ??= probe();
  if ("reason" in probed) return { isAvailable: false, reason: probed.reason };
  const { mechanism } = probed.backend;
  const hasNamespaces = mechanism.kind === "namespaces";
  const stopsSignals = hasNamespaces || mechanism.abi >= LANDLOCK_ABI.scopes;
  return {
    isAvailable: true,
    hidesCommandLines: hasNamespaces,
    warnings: stopsSignals ? [] : [SIGNALS_WARNING],
  };
}

export function requireBackend(): Backend {
  probed ??= probe();
  if ("reason" in probed) throw new SandboxError(probed.reason);
  return probed.backend;
}

/** A launch that executes `program` under the policy, with the arguments and environment of `launch`. */
export function confine(backend: Backend, launch: Launch, program: string, policy: Policy): Launch {
  return launcherCommand(backend, {
    plan: { ...policy, mechanism: backend.mechanism, cwd: realpathSync(launch.cwd), program },
    argv: [launch.command, ...launch.args],
    environ: Object.entries(launch.env).map(([name, value]) => `${name}=${value}`),
  });
}
