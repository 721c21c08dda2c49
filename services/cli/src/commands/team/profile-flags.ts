import type { ApprovalMode, Approvers, ArgumentRule, Filters } from "@toolyard/config";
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

export function parseFilters(texts: string[]): Filters {
  const filters: Filters = {};
  for (const text of texts) {
    const [, then, name, regex] = /^\s*(\w+)\s+(\S+)(?:\s+matching (.+)|\s*)$/s.exec(text) ?? [];
    const isAction = then === "mask" || then === "prompt" || then === "deny";
    if (isAction && name && regex) filters.patterns = [...(filters.patterns ?? []), { name, regex, then }];
    else if (isAction && name === "secrets") filters.secrets = then;
    else if (then === "webhook" && name && !regex) filters.webhooks = [...(filters.webhooks ?? []), name];
    else
      throw new UsageError(
        '--filter takes mask, prompt or deny and then "secrets" or "NAME matching REGEX", or else "webhook NAME".',
      );
  }
  return filters;
}

export function formatFilters({ secrets, patterns = [], webhooks = [] }: Filters = {}): string[] {
  return [
    ...(secrets ? [`${secrets} secrets`] : []),
    ...patterns.map(({ name, regex, then }) => `${then} ${name} matching ${regex}`),
    ...webhooks.map((name) => `webhook ${name}`),
  ];
}

export function parseScripts(text: string): boolean {
  if (text === "true" || text === "false") return text === "true";
  throw new UsageError("--scripts takes true or false.");
}

/** The gateway checks the range. */
export function parseResultTokens(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new UsageError("--max-result-tokens takes a whole number, such as 20000.");
}
