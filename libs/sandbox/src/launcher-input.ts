import type { Plan } from "./policy/plan.ts";

const PLAN = "TOOLYARD_SANDBOX_PLAN";
const ARG = "TOOLYARD_SANDBOX_ARG_";
const ENV = "TOOLYARD_SANDBOX_ENV_";

export interface LauncherInput {
  plan: Plan;
  argv: string[];
  /** Each is `NAME=value`. */
  environ: string[];
}

/**
 * The launcher's whole environment. A program's variables travel under other names, so that one such as
 * NODE_OPTIONS or LD_PRELOAD cannot act before the sandbox does. Linux limits the size of each variable.
 */
export function encodeInput({ plan, argv, environ }: LauncherInput): Record<string, string> {
  return Object.fromEntries([
    [PLAN, JSON.stringify(plan)],
    ...argv.map((arg, index) => [ARG + index, arg]),
    ...environ.map((entry, index) => [ENV + index, entry]),
  ]);
}

export function decodeInput(env: Record<string, string | undefined>): LauncherInput | undefined {
  const listOf = (prefix: string): string[] => {
    const list: string[] = [];
    for (let item = env[`${prefix}0`]; item !== undefined; item = env[prefix + list.length]) list.push(item);
    return list;
  };
  const plan = env[PLAN];
  return plan ? { plan: JSON.parse(plan), argv: listOf(ARG), environ: listOf(ENV) } : undefined;
}
