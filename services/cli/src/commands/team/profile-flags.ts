import type { ApprovalMode, Approvers, ArgumentRule } from "@toolyard/config";
import { parseDuration } from "../../options/duration.ts";
import { UsageError } from "../../output/exit.ts";

const PROFILE_PREFIX = "profile:";

export function parseRateLimit(text: string): { calls: number; seconds: number } {
  const [, calls, per = "60"] = /^(\d+)(?:\/(.+))?$/.exec(text.trim()) ?? [];
  if (calls === undefined)
    throw new UsageError("--rate-limit takes calls a minute, or calls/duration such as 1000/1h.");
  return {
    calls: Number(calls),
    seconds: parseDuration(per.replace(/^(?=\D)/, "1"), "The duration in --rate-limit"),
  };
}

export function parseApprovalRule(text: string): [pattern: string, mode: ApprovalMode] {
  const [, pattern = text, mode = "prompt"] = /^(.*)=([^=]*)$/s.exec(text) ?? [];
  if (mode === "prompt" || mode === "auto") return [pattern, mode];
  throw new UsageError(`--approval takes a pattern, then =prompt or =auto, not "=${mode}".`);
}

export function parseRule(text: string): ArgumentRule {
  const [, then, tool, when] = /^(\w+)\s+(.+?)\s+when\s+(.+)$/s.exec(text.trim()) ?? [];
  if (tool && when && (then === "deny" || then === "prompt" || then === "auto")) return { tool, when, then };
  throw new UsageError(
    `--rule takes deny, prompt or auto, a pattern, "when" and a condition, such as "deny github/* when args.owner != 'acme'".`,
  );
}

export function formatRule({ tool, when, then }: ArgumentRule): string {
  return `${then} ${tool} when ${when}`;
}

export function parseApprovers(names: string[]): Approvers {
  const isProfile = (name: string): boolean => name.startsWith(PROFILE_PREFIX);
  return {
    users: names.filter((name) => name !== "self" && !isProfile(name)),
    profiles: names.filter(isProfile).map((name) => name.slice(PROFILE_PREFIX.length)),
    self: names.includes("self"),
  };
}

export function formatApprovers({ users, profiles, self }: Approvers): string[] {
  return [...users, ...profiles.map((name) => PROFILE_PREFIX + name), ...(self ? ["self"] : [])];
}
