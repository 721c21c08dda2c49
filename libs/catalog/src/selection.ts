import type { ApprovalMode, ProfileRules } from "@toolyard/config";
import type { Catalog, CatalogTool } from "./catalog.ts";
import type { Listing } from "./listing.ts";
import { matchesWildcard, parseWildcard } from "./wildcard.ts";

type Rules = Pick<ProfileRules, "allow" | "deny">;

/** Whether the profile allows any part of the server. */
export function showsServer({ allow, deny }: Rules, server: string): boolean {
  return toolPatterns(allow, server).length > 0 && !toolPatterns(deny, server).includes("*");
}

/** Returns a test of whether any pattern matches a tool or prompt of the server, by its original name. */
function matcher(patterns: string[], server: string): (name: string) => boolean {
  const own = toolPatterns(patterns, server);
  const exact = new Set(own);
  const wild = own.filter((pattern) => pattern.includes("*"));
  return (name) => exact.has(name) || wild.some((pattern) => matches(pattern, name));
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
  const modes = profiles.flatMap(({ approval = {} }) =>
    Object.entries(approval).flatMap(([pattern, mode]) => (matcher([pattern], server)(tool) ? mode : [])),
  );
  return modes.includes("prompt") ? "prompt" : modes[0];
}

/** Whether the profile puts no condition on any use of the server. */
export function allowsWhole(
  { allow, deny, approval = {}, rate_limit: rate }: ProfileRules,
  server: string,
): boolean {
  const conditions = toolPatterns([...deny, ...Object.keys(approval)], server);
  return toolPatterns(allow, server).includes("*") && conditions.length === 0 && !rate;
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
  if (toolPatterns(rules.allow, listing.server.name).includes("*")) return { ...listing, ...named };
  // A URI can be spelt in many ways, so resources are allowed only along with the whole server.
  const { resources: _resources, ...capabilities } = listing.capabilities;
  return { ...listing, ...named, capabilities, resources: [], resourceTemplates: [] };
}

/** The tool parts of the patterns that apply to the server. Either name may itself have a slash in it. */
function toolPatterns(patterns: string[], server: string): string[] {
  return patterns.flatMap((typed) => {
    const pattern = typed.replace(/\*+/g, "*");
    if (pattern === server || (!pattern.includes("/") && matches(pattern, server))) return "*";
    const slashes = [...pattern.matchAll(/\//g)].filter(({ index }) =>
      matches(pattern.slice(0, index), server),
    );
    return slashes.map(({ index }) => pattern.slice(index + 1) || "*");
  });
}

/** `*` stands for any text, and every other character for itself. */
function matches(pattern: string, text: string): boolean {
  return matchesWildcard(parseWildcard(pattern, "*"), text);
}
