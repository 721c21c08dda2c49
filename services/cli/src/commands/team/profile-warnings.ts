import { suggest } from "@toolyard/catalog";
import { type ArgumentRule, type Filters, shellWord } from "@toolyard/config";
import { formatFilters, formatRule } from "./profile-flags.ts";

interface Profile {
  name: string;
  allow: string[];
  deny: string[];
  approval?: Record<string, string>;
  rules?: ArgumentRule[];
  filters?: Filters;
  scripts?: boolean;
  max_result_tokens?: number;
  rate_limit?: object;
  unmatched: Array<{ list: string; pattern: string }>;
}

interface WarningContext {
  /** The profile that this one replaces. */
  before?: Profile;
  servers: string[];
  users: Array<{ name: string; role: string; profile?: unknown }>;
}

/** Warnings about effects of a newly saved profile that its author may not expect. */
export function profileWarnings(profile: Profile, { before, servers, users }: WarningContext): string[] {
  return [
    ...profile.unmatched.map(({ list, pattern }) => {
      const [server = ""] = pattern.split(/\/|__/);
      const advice = servers.includes(server) ? "" : suggest(server, servers);
      return `"${pattern}" in ${list} matches no server, tool or prompt at present.${advice}`;
    }),
    ...(before ? liftedLimits(before, profile) : unboundMembers(profile, users)),
  ];
}

/** A list that is given takes the place of the earlier one, and `--replace` empties those that are not. */
function liftedLimits(before: Profile, after: Profile): string[] {
  const kept = new Set(limitsOf(after));
  const lifted = limitsOf(before).filter((limit) => !kept.has(limit));
  return lifted.length > 0 ? [`"${after.name}" no longer has ${lifted.join(", ")}.`] : [];
}

function limitsOf(profile: Profile): string[] {
  const { allow, deny, approval = {}, rules = [], filters, scripts, max_result_tokens, rate_limit } = profile;
  return [
    ...(allow.includes("*") ? [] : ["a limit on what is allowed"]),
    ...deny.map((pattern) => `--deny ${shellWord(pattern)}`),
    ...Object.entries(approval).map((rule) => `--approval ${shellWord(rule.join("="))}`),
    ...rules.map((rule) => `--rule ${shellWord(formatRule(rule))}`),
    ...formatFilters(filters).map((filter) => `--filter ${shellWord(filter)}`),
    ...(scripts === false ? ["--scripts false"] : []),
    ...(max_result_tokens ? ["a result budget"] : []),
    ...(rate_limit ? ["a rate limit"] : []),
  ];
}

function unboundMembers({ name }: Profile, users: WarningContext["users"]): string[] {
  const unbound = users.filter(({ role, profile }) => role === "member" && !profile);
  const [first] = unbound;
  if (name !== "default" || !first) return [];
  const who =
    unbound.length > 1 ? `"${first.name}" and ${unbound.length - 1} more have` : `"${first.name}" has`;
  return [
    `Only members who are added from now on get it, and ${who} no profile. Give it with: toolyard user set ${shellWord(first.name)} --profile default`,
  ];
}
