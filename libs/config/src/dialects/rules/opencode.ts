import { isObject, objectOf } from "@toolyard/base";
import { matchesAny } from "@toolyard/base/wildcard";
import type { Finding } from "../../errors/problem.ts";
import { asksFirst } from "../asks-first.ts";
import type { Entry } from "../entry-texts.ts";
import type { ToolFilter } from "../tool-filter.ts";
import { toolPatternsOf } from "./tool-patterns.ts";

/** opencode's `tools` and then `permission` are rules about `server_tool`, of which the last to match counts. */
export function opencodeFilter(name: string, { tools, permission }: Entry, findings: Finding[]): ToolFilter {
  const permissions = typeof permission === "string" ? { "*": permission } : objectOf(permission);
  const rules = [...Object.entries(objectOf(tools)), ...Object.entries(permissions)];
  let include = ["*"];
  let exclude: string[] = [];
  let asks = false;
  for (const [rule, setting] of rules) {
    const action = isObject(setting) ? setting["*"] : setting;
    const patterns = toolPatternsOf(rule, `${name.replace(/[^\w-]/g, "_")}_`);
    if (patterns.includes("*")) asks = false;
    if (action === false || action === "deny") {
      // Toolyard has no wildcard for one character, so such a rule blocks a little more.
      const denied = patterns.map((pattern) => pattern.replaceAll("?", "*"));
      include = include.filter((pattern) => !matchesAny(denied, pattern));
      exclude = denied.includes("*") ? [] : [...exclude, ...denied];
    } else if (action === true || action === "allow" || action === "ask") {
      include = [...include, ...patterns];
      exclude = exclude.filter((pattern) => !matchesAny(patterns, pattern));
      asks ||= action === "ask" && patterns.length > 0;
    }
  }
  if (asks) findings.push(asksFirst());
  return include.length === 0 ? { disabled: true } : { include, exclude };
}
