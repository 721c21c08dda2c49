import { objectOf } from "@toolyard/base";
import { approvalFor, rulesFor, type ServerNames, type Tool } from "@toolyard/catalog";
import type { ArgumentRule } from "@toolyard/config";
import { ownProfileNames, type Principal } from "../identity/principal.ts";
import type { Profile } from "../identity/profiles.ts";
import { findAmbiguity } from "./ambiguous-arguments.ts";

/** Something that one profile holds against a call. */
export interface Restriction {
  profile: Profile;
  effect: ArgumentRule["then"];
  /** Absent if the profile marks the tool for approval whatever its arguments are. */
  rule?: ArgumentRule;
  /** Why the rule could not be evaluated. */
  error?: string;
  /** Whether that reason quotes no argument, and so may be logged. */
  isErrorSafe?: boolean;
}

export interface ToolUse {
  principal: Principal;
  profiles: readonly Profile[];
  server: ServerNames;
  /** The server's own definition. */
  tool: Pick<Tool, "name"> & { annotations?: unknown; inputSchema?: unknown };
}

/** The approvals that the profiles ask for on every call of the tool. */
export function markedApprovals({ profiles, server, tool }: ToolUse): Restriction[] {
  return profiles.flatMap((profile) => {
    const effect = approvalFor(profile, server, tool.name);
    return effect ? { profile, effect } : [];
  });
}

/** The rules that are about the tool, with the effect that each has if its condition holds. */
export function applicableRules({
  profiles,
  server,
  tool,
}: ToolUse): Array<Restriction & { rule: ArgumentRule }> {
  return profiles.flatMap((profile) =>
    rulesFor(profile, server, tool.name).map((rule) => ({ profile, rule, effect: rule.then })),
  );
}

/** The rules whose conditions hold for these arguments. A rule that cannot be evaluated denies. */
export async function triggeredRules(use: ToolUse, args: unknown): Promise<Restriction[]> {
  const { principal, server, tool } = use;
  const [rules, ambiguity] = [applicableRules(use), findAmbiguity(args, tool.inputSchema)];
  if (ambiguity) return rules.map((one) => ({ ...one, effect: "deny", error: ambiguity, isErrorSafe: true }));
  const { evaluatorFor } = await import("../identity/conditions.ts");
  const evaluate = evaluatorFor({
    args: args ?? {},
    user: { name: principal.name, role: principal.role, profiles: ownProfileNames(principal) },
    tool: { server: server.name, name: tool.name, annotations: objectOf(tool.annotations) },
  });
  return rules.flatMap((restriction): Restriction | [] => {
    const holds = evaluate(restriction.rule.when);
    if (typeof holds === "boolean") return holds ? restriction : [];
    return { ...restriction, effect: "deny", error: holds.message };
  });
}
