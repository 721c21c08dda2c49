import type { ApprovalMode, ProfileRules } from "@toolyard/config";
import type { Catalog, CatalogTool } from "./catalog.ts";
import type { Listing } from "./listing.ts";
import { matchesWildcard, PatternSet, parseWildcard, type Wildcard } from "./wildcard.ts";

type Rules = Pick<ProfileRules, "allow" | "deny">;

/** The patterns that have one server part, by their tool parts. */
interface PatternGroup {
  server: Wildcard;
  tools: PatternSet;
}

// A list of patterns never changes, so each is compiled once.
const compiled = new WeakMap<string[], PatternGroup[]>();
const patternsByMode = new WeakMap<object, Map<ApprovalMode, string[]>>();

/** Whether the profile allows any part of the server. */
export function showsServer({ allow, deny }: Rules, server: string): boolean {
  return toolPatterns(allow, server).length > 0 && !coversServer(deny, server);
}

/** Returns a test of whether any pattern matches a tool or prompt of the server, by its original name. */
function matcher(patterns: string[], server: string): (name: string) => boolean {
  const sets = toolPatterns(patterns, server);
  return (name) => sets.some((set) => set.matches(name));
}

export function allowsTool(rules: Rules, server: string): (name: string) => boolean {
  const [isAllowed, isDenied] = [matcher(rules.allow, server), matcher(rules.deny, server)];
  return (name) => isAllowed(name) && !isDenied(name);
}

/** The strictest mode that any of the profiles marks the tool with. */
export function approvalFor(
  profiles: readonly ProfileRules[],
  server: string,
  tool: string,
): ApprovalMode | undefined {
  const modes = profiles.flatMap((rules) =>
    [...approvalPatterns(rules)].flatMap(([mode, patterns]) => (matcher(patterns, server)(tool) ? mode : [])),
  );
  return modes.includes("prompt") ? "prompt" : modes[0];
}

/** Whether the profile puts no condition on any use of the server. */
export function allowsWhole(rules: ProfileRules, server: string): boolean {
  const conditions = [rules.deny, ...approvalPatterns(rules).values()];
  const isConditional = conditions.some((patterns) => toolPatterns(patterns, server).length > 0);
  return coversServer(rules.allow, server) && !isConditional && !rules.rate_limit;
}

export function toolsMatching({ servers, tools }: Catalog, patterns: string[]): CatalogTool[] {
  if (patterns.length === 0) return [];
  const matchers = new Map(servers.map((server) => [server, matcher(patterns, server)]));
  return [...tools.values()].filter(({ server, definition }) => matchers.get(server.name)?.(definition.name));
}

/** The part of a server's listing that the profile allows. */
export function select(listing: Listing, rules: Rules): Listing {
  const allows = allowsTool(rules, listing.server.name);
  const named = {
    tools: listing.tools.filter(({ name }) => allows(name)),
    prompts: listing.prompts.filter(({ name }) => allows(name)),
  };
  if (coversServer(rules.allow, listing.server.name)) return { ...listing, ...named };
  // A URI can be spelt in many ways, so resources are allowed only along with the whole server.
  const { resources: _resources, ...capabilities } = listing.capabilities;
  return { ...listing, ...named, capabilities, resources: [], resourceTemplates: [] };
}

function coversServer(patterns: string[], server: string): boolean {
  return toolPatterns(patterns, server).some((set) => set.matchesEverything);
}

/** The tool parts of the patterns that apply to the server. */
function toolPatterns(patterns: string[], server: string): PatternSet[] {
  const groups = compiled.get(patterns) ?? compile(patterns);
  compiled.set(patterns, groups);
  return groups.filter((group) => matchesWildcard(group.server, server)).map(({ tools }) => tools);
}

/** Either name may itself have a slash in it, so a pattern is split at each of its slashes. */
function compile(patterns: string[]): PatternGroup[] {
  const byServer = new Map<string, string[]>();
  const add = (server: string, tool: string): unknown =>
    byServer.get(server)?.push(tool) ?? byServer.set(server, [tool]);
  for (const typed of patterns) {
    const pattern = typed.replace(/\*+/g, "*");
    if (!pattern.includes("/") || !pattern.includes("*")) add(pattern, "*");
    for (const { index } of pattern.matchAll(/\//g))
      add(pattern.slice(0, index), pattern.slice(index + 1) || "*");
  }
  return [...byServer].map(([server, tools]) => ({
    server: parseWildcard(server, "*"),
    tools: new PatternSet(tools),
  }));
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
