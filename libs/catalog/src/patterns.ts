import { matchesWildcard, PatternSet, parseWildcard, type Wildcard } from "@toolyard/base/wildcard";

/** The separator that a pattern may have in place of its slash, whichever one clients are shown. */
export const SEPARATOR = "__";
const ENDS_WITH_DIGEST = /_[0-9a-f]{8}$/;

/** The names by which a pattern can refer to a server and to its tools. */
export interface ServerNames {
  name: string;
  /** What comes before a tool's own name in the name that clients are shown. */
  prefix?: string;
  /** The name that clients are shown if the tool's usual one is illegal, too long or taken. */
  aliasOf?(tool: string): string | undefined;
}

/** What a list of patterns says about one server. */
export interface ServerMatch {
  /** Whether any pattern is about this server. */
  applies: boolean;
  /** Whether a pattern matches the server as a whole, whatever it offers now or later. */
  isWhole: boolean;
  /** Takes the server's own name for a tool or prompt. */
  matches(name: string): boolean;
}

interface CompiledPatterns {
  /** The patterns that have one server part, by their tool parts. */
  groups: Array<{ server: Wildcard; tools: PatternSet }>;
  /** The patterns with no slash, which can be names as clients are shown them. */
  listed: string[];
  aliases: Set<string>;
  byPrefix: Map<string, PatternSet[]>;
}

// A list of patterns never changes, so each is compiled once.
const compiled = new WeakMap<string[], CompiledPatterns>();

/** A pattern is `server`, `server/tool`, `server__tool`, or a tool's name as clients are shown it. */
export function matchServer(patterns: string[], { name, prefix, aliasOf }: ServerNames): ServerMatch {
  const known = compiled.get(patterns) ?? compile(patterns);
  compiled.set(patterns, known);
  const { groups, aliases } = known;
  const sets = groups.filter(({ server }) => matchesWildcard(server, name)).map(({ tools }) => tools);
  if (prefix !== undefined) sets.push(...toolPartsAfter(prefix, known));
  return {
    applies: sets.length > 0,
    isWhole: sets.some((set) => set.matchesEverything),
    matches: (tool) =>
      sets.some((set) => set.matches(tool)) || (aliases.size > 0 && aliases.has(aliasOf?.(tool) ?? "")),
  };
}

/**
 * The same, for patterns that grant access. Under a separator such as "-", or with no prefix, `github-*`
 * could mean several servers or the tools of one. It grants only the first.
 */
export function matchGranted(patterns: string[], server: ServerNames): ServerMatch {
  return matchServer(
    patterns,
    server.prefix?.endsWith(SEPARATOR) ? server : { ...server, prefix: undefined },
  );
}

function toolPartsAfter(prefix: string, { listed, byPrefix }: CompiledPatterns): PatternSet[] {
  let sets = byPrefix.get(prefix);
  if (!sets) {
    const parts = listed.filter((one) => one.startsWith(prefix)).map((one) => one.slice(prefix.length));
    sets = parts.length > 0 ? [new PatternSet(parts)] : [];
    byPrefix.set(prefix, sets);
  }
  return sets;
}

/** Either name may itself have the separator in it, so a pattern is split at each place where that occurs. */
function compile(typed: string[]): CompiledPatterns {
  const patterns = typed.map((pattern) => pattern.replace(/\*+/g, "*"));
  const byServer = new Map<string, string[]>();
  const add = (server: string, tool: string): unknown =>
    byServer.get(server)?.push(tool) ?? byServer.set(server, [tool]);
  for (const pattern of patterns) {
    const separator = pattern.includes("/") ? "/" : SEPARATOR;
    if (separator !== "/" || !pattern.includes("*")) add(pattern, "*");
    for (let at = pattern.indexOf(separator); at !== -1; at = pattern.indexOf(separator, at + 1))
      add(pattern.slice(0, at), pattern.slice(at + separator.length) || "*");
  }
  const listed = patterns.filter((pattern) => !pattern.includes("/"));
  return {
    groups: [...byServer].map(([server, tools]) => ({
      server: parseWildcard(server, "*"),
      tools: new PatternSet(tools),
    })),
    listed,
    aliases: new Set(listed.filter((pattern) => ENDS_WITH_DIGEST.test(pattern))),
    byPrefix: new Map(),
  };
}
