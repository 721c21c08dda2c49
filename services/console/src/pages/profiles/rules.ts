import { allowsTool } from "@toolyard/catalog/selection";

export interface Rules {
  allow: string[];
  deny: string[];
}

interface Tool {
  server: string;
  originalName: string;
}

export const patternOf = ({ server, originalName }: Tool): string => `${server}/${originalName}`;

/** Returns a test for whether a tool is allowed. It is cached by server, since there may be 10,000 tools. */
export function allowedBy(rules: Rules): (tool: Tool) => boolean {
  const byServer = new Map<string, (name: string) => boolean>();
  return ({ server, originalName }) => {
    const allows = byServer.get(server) ?? allowsTool(rules, server);
    byServer.set(server, allows);
    return allows(originalName);
  };
}

/** Whether the rules allow the server as a whole, and so more than the tools that are ticked today. */
export function allowsWholeServer(rules: Rules, server: string): boolean {
  return allowsTool(rules, server)("*");
}

/**
 * Switches some of one server's tools, with as few patterns as it can. `all` are that server's tools.
 * A denial that someone wrote as a pattern, such as `github/delete_*`, is never lifted here.
 */
export function withTools(rules: Rules, chosen: Tool[], all: Tool[], isOn: boolean): Rules {
  const whole = `${all[0]?.server}/*`;
  const isWhole = chosen.length === all.length;
  const exact = new Set(chosen.map(patternOf));
  let allow = rules.allow.filter((pattern) => !exact.has(pattern));
  let deny = rules.deny.filter((pattern) => !exact.has(pattern));
  if (!isOn) {
    if (isWhole) allow = allow.filter((pattern) => pattern !== whole);
    const left = chosen.filter(allowedBy({ allow, deny })).map(patternOf);
    return { allow, deny: [...deny, ...(isWhole && left.length > 0 ? [whole] : left)] };
  }
  if (deny.includes(whole)) {
    const others = all
      .filter(allowedBy({ allow, deny: [] }))
      .map(patternOf)
      .filter((pattern) => !exact.has(pattern));
    deny = [...new Set([...deny.filter((pattern) => pattern !== whole), ...others])];
  }
  const isAllowed = allowedBy({ allow, deny: [] });
  const missing = chosen.filter((tool) => !isAllowed(tool)).map(patternOf);
  return { allow: [...allow, ...(isWhole && missing.length > 0 ? [whole] : missing)], deny };
}
