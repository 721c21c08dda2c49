import { objectOf } from "@toolyard/base";
import type { Finding } from "../../errors/problem.ts";
import { asksFirst } from "../asks-first.ts";
import { type Entry, textsIn } from "../entry-texts.ts";
import type { ToolFilter } from "../tool-filter.ts";
import { toolPatternsOf } from "./tool-patterns.ts";

/** Claude Code's switches for a project's servers, and its permission rules, such as `mcp__github__delete_repo`. */
export function claudeCodeFilter(name: string, settings: Entry, findings: Finding[]): ToolFilter {
  const server = `mcp__${name.replace(/[^\w-]/g, "_")}`;
  const toolsIn = (rules: unknown): string[] =>
    textsIn(rules)
      .filter((rule) => rule.startsWith("mcp__") || rule === "*")
      .flatMap((rule) => (rule === server ? ["*"] : toolPatternsOf(rule, `${server}__`)));
  const { deny, ask } = objectOf(settings.permissions);
  if (toolsIn(ask).length > 0) findings.push(asksFirst());
  const switchedOff = [...textsIn(settings.disabledMcpServers), ...textsIn(settings.disabledMcpjsonServers)];
  const exclude = toolsIn(deny);
  return exclude.includes("*") ? { disabled: true } : { disabled: switchedOff.includes(name), exclude };
}
