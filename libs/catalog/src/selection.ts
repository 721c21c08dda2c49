import type { ApprovalMode, ArgumentRule, ProfileRules } from "@toolyard/config";
import type { Catalog, CatalogTool } from "./catalog.ts";
import type { Listing } from "./listing.ts";
import { matchGranted, matchServer, type ServerNames } from "./patterns.ts";

type Rules = Pick<ProfileRules, "allow" | "deny" | "rules" | "max_result_tokens">;

const patternsByMode = new WeakMap<object, Map<ApprovalMode, string[]>>();
const patternOfRule = new WeakMap<ArgumentRule, string[]>();

/** Whether the profile allows any part of the server. */
export function showsServer({ allow, deny }: Rules, server: ServerNames): boolean {
  return matchGranted(allow, server).applies && !matchServer(deny, server).isWhole;
}

/** Whether the profile allows the server's resources, and the tools that it may add later. */
export function coversServer({ allow, deny }: Rules, server: ServerNames): boolean {
  return matchGranted(allow, server).isWhole && !matchServer(deny, server).isWhole;
}

/** Returns a test of whether the profile allows a tool or prompt of the server, by its original name. */
export function allowsTool({ allow, deny }: Rules, server: ServerNames): (name: string) => boolean {
  const [allowed, denied] = [matchGranted(allow, server), matchServer(deny, server)];
  return (name) => allowed.matches(name) && !denied.matches(name);
}

/** The strictest mode that the profile marks the tool with. */
export function approvalFor(
  profile: ProfileRules,
  server: ServerNames,
  tool: string,
): ApprovalMode | undefined {
  const modes = [...approvalPatterns(profile)].flatMap(([mode, patterns]) =>
    matchServer(patterns, server).matches(tool) ? mode : [],
  );
  return modes.includes("prompt") ? "prompt" : modes[0];
}

/** The profile's rules on arguments that are about the tool. */
export function rulesFor({ rules = [] }: ProfileRules, server: ServerNames, tool: string): ArgumentRule[] {
  return rules.filter((rule) => matchServer(patternsOf(rule), server).matches(tool));
}

/** Whether the profile puts no condition on any use of the server. */
export function allowsWhole(rules: ProfileRules, server: ServerNames): boolean {
  const conditions = [
    rules.deny,
    ...approvalPatterns(rules).values(),
    ...(rules.rules ?? []).map(patternsOf),
  ];
  const isConditional = conditions.some((patterns) => matchServer(patterns, server).applies);
  return coversServer(rules, server) && !isConditional && !rules.rate_limit && !rules.filters;
}

export function toolsMatching(
  { servers, tools }: Catalog,
  patterns: string[],
  namesOf: (server: string) => ServerNames,
): CatalogTool[] {
  if (patterns.length === 0) return [];
  const matches = new Map(servers.map((server) => [server, matchServer(patterns, namesOf(server))]));
  return [...tools.values()].filter(({ server, definition }) =>
    matches.get(server.name)?.matches(definition.name),
  );
}

/** The part of a server's listing that the profile allows. */
export function select(listing: Listing, rules: Rules, server: ServerNames): Listing {
  const allows = allowsTool(rules, server);
  const named = {
    tools: listing.tools.filter(({ name }) => allows(name)),
    prompts: listing.prompts.filter(({ name }) => allows(name)),
    ...(rules.max_result_tokens && { hasResultBudget: true }),
  };
  // A resource has no arguments to check, and could give what a rule about the whole server denies.
  const isRuledOut = rules.rules?.some(
    (rule) => rule.then === "deny" && matchServer(patternsOf(rule), server).isWhole,
  );
  if (coversServer(rules, server) && !isRuledOut) return { ...listing, ...named };
  // A URI can be spelt in many ways, so resources are allowed only along with the whole server.
  const { resources: _resources, ...capabilities } = listing.capabilities;
  return { ...listing, ...named, capabilities, resources: [], resourceTemplates: [] };
}

function approvalPatterns({ approval }: ProfileRules): Map<ApprovalMode, string[]> {
  if (!approval) return new Map();
  const known = patternsByMode.get(approval);
  if (known) return known;
  const byMode = new Map<ApprovalMode, string[]>();
  for (const [pattern, mode] of Object.entries(approval))
    if (!byMode.get(mode)?.push(pattern)) byMode.set(mode, [pattern]);
  patternsByMode.set(approval, byMode);
  return byMode;
}

/** Patterns are compiled once for each list, so a rule keeps one list. */
function patternsOf(rule: ArgumentRule): string[] {
  const patterns = patternOfRule.get(rule) ?? [rule.tool];
  patternOfRule.set(rule, patterns);
  return patterns;
}
