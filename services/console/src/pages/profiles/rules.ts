import { matchServer, SEPARATOR, type ServerNames } from "@toolyard/catalog/patterns";
import { allowsTool, coversServer, showsServer } from "@toolyard/catalog/selection";

export interface Rules {
  allow: string[];
  deny: string[];
}

export interface Tool {
  name: string;
  server: string;
  originalName: string;
}

/** The tools that an editor shows, and the edits that it can make to rules about them. */
export class ToolRules<Listed extends Tool> {
  readonly tools: Listed[];
  readonly #byServer = new Map<string, Map<string, Listed>>();
  readonly #prefixes = new Map<string, string>();
  /** The patterns that each name a single tool. */
  readonly #exact: Set<string>;

  constructor(tools: Listed[]) {
    this.tools = tools;
    this.#exact = new Set(tools.flatMap(spellingsOf));
    for (const tool of tools) {
      const { name, server, originalName } = tool;
      this.#byServer.set(server, (this.#byServer.get(server) ?? new Map()).set(originalName, tool));
      if (name.endsWith(originalName)) this.#prefixes.set(server, name.slice(0, -originalName.length));
    }
  }

  get servers(): string[] {
    return [...this.#byServer.keys()];
  }

  allowedBy(rules: Rules): (tool: Tool) => boolean {
    return this.#testOf((server) => allowsTool(rules, server));
  }

  matchedBy(patterns: string[]): (tool: Tool) => boolean {
    return this.#testOf((server) => matchServer(patterns, server).matches);
  }

  /** Whether the rules allow the server as a whole, and so more than the tools that are ticked today. */
  covers(rules: Rules, server: string): boolean {
    return coversServer(rules, this.#namesOf(server));
  }

  /** The denials that are about more than one of the tools, and that ticking a tool therefore cannot lift. */
  broadDenials({ deny }: Rules): string[] {
    return deny.filter((pattern) => !this.#exact.has(pattern));
  }

  /** Switches these tools, and adds or removes only rules that name one of them exactly. */
  withTools(rules: Rules, tools: Tool[], isOn: boolean): Rules {
    if (!isOn) {
      const left = { allow: without(rules.allow, tools.flatMap(spellingsOf)), deny: rules.deny };
      return { ...left, deny: [...left.deny, ...tools.filter(this.allowedBy(left)).map(patternOf)] };
    }
    const isBlocked = this.matchedBy(this.broadDenials(rules));
    const free = tools.filter((tool) => !isBlocked(tool));
    const isAllowed = this.allowedBy({ allow: rules.allow, deny: [] });
    return {
      allow: [...rules.allow, ...free.filter((tool) => !isAllowed(tool)).map(patternOf)],
      deny: without(rules.deny, free.flatMap(spellingsOf)),
    };
  }

  /** Switches a server as a whole. The denials of its single tools stay. */
  withServer({ allow, deny }: Rules, server: string, isOn: boolean): Rules {
    const names = this.#namesOf(server);
    const tools = [...(this.#byServer.get(server)?.values() ?? [])];
    // As a pattern, such a name would match other servers too.
    if (server.includes("*")) return this.withTools({ allow, deny }, tools, isOn);
    const whole = `${server}/*`;
    const spellings = [whole, server, `${server}/`, `${server}${SEPARATOR}*`];
    if (isOn) {
      const isCovered = coversServer({ allow, deny: [] }, names);
      return { allow: isCovered ? allow : [...allow, whole], deny: without(deny, spellings) };
    }
    const left = { allow: without(allow, [...spellings, ...tools.flatMap(spellingsOf)]), deny };
    return showsServer(left, names) ? { ...left, deny: [...deny, whole] } : left;
  }

  #namesOf(name: string): ServerNames {
    const aliasOf = (tool: string): string | undefined => this.#byServer.get(name)?.get(tool)?.name;
    return { name, prefix: this.#prefixes.get(name), aliasOf };
  }

  /** The test is made once for each server, since there may be 10,000 tools. */
  #testOf(make: (server: ServerNames) => (name: string) => boolean): (tool: Tool) => boolean {
    const byServer = new Map<string, (name: string) => boolean>();
    return ({ server, originalName }) => {
      const test = byServer.get(server) ?? make(this.#namesOf(server));
      byServer.set(server, test);
      return test(originalName);
    };
  }
}

/** The pattern for one tool. A tool with a star in its name would match others, so its alias is used. */
export function patternOf({ name, server, originalName }: Tool): string {
  const pattern = `${server}/${originalName}`;
  return pattern.includes("*") || pattern !== pattern.trim() ? name : pattern;
}

export function spellingsOf(tool: Tool): string[] {
  return tool.name.includes(SEPARATOR) ? [patternOf(tool), tool.name] : [patternOf(tool)];
}

export function without(patterns: string[], unwanted: Iterable<string>): string[] {
  const dropped = new Set(unwanted);
  return patterns.filter((pattern) => !dropped.has(pattern));
}
