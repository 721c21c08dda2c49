/**
 * A client's rule names a tool with its server's prefix in front. This gives the patterns for the tools'
 * own names that the rule matches: none if it is about other servers, and `*` if it covers the whole server.
 */
export function toolPatternsOf(rule: string, prefix: string): string[] {
  const pattern = rule.replace(/\*+/g, "*");
  // The places in the pattern that are reached once each character of the prefix is matched.
  let places = [0];
  for (const character of prefix) {
    const withSkips = places.flatMap((at) => (pattern[at] === "*" ? [at, at + 1] : [at]));
    const next = withSkips.flatMap((at) => {
      if (pattern[at] === "*") return [at];
      return pattern[at] === character || pattern[at] === "?" ? [at + 1] : [];
    });
    places = [...new Set(next)];
  }
  const patterns = places.map((at) => pattern.slice(at)).filter(Boolean);
  return patterns.includes("*") ? ["*"] : patterns;
}
