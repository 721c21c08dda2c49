import type { Launch } from "./launch.ts";
import { encodeInput, type LauncherInput } from "./launcher-input.ts";
import { UNSHARE_ENV, unshareArgs } from "./namespaces.ts";
import type { Mechanism } from "./policy/plan.ts";

/** A way to start the launcher that works on this system. */
export interface Backend {
  launcher: string;
  mechanism: Mechanism;
  /** Present when the mechanism is namespaces. */
  unshare?: { command: string; needsUserNamespace: boolean };
}

export function launcherCommand({ launcher, unshare }: Backend, input: LauncherInput): Launch {
  const node = { command: process.execPath, args: [launcher], env: encodeInput(input), cwd: "/" };
  if (!unshare) return node;
  const args = [...unshareArgs(input.plan, unshare.needsUserNamespace), node.command, ...node.args];
  return { ...node, command: unshare.command, args, env: { ...node.env, ...UNSHARE_ENV } };
}
