import { objectOf, stringOf } from "@toolyard/base";
import { type Finding, warningAt } from "../../errors/problem.ts";
import type { Entry } from "../entry-texts.ts";
import type { ToolFilter } from "../tool-filter.ts";
import { claudeCodeFilter } from "./claude-code.ts";
import { geminiFilter } from "./gemini.ts";
import { opencodeFilter } from "./opencode.ts";

/**
 * What clients withhold of a server from outside its entry. `settings` are the config itself and the
 * client's other files. No two clients use the same keys, so each client's rules are tried on all of them.
 */
export function filtersOf(
  name: string,
  settings: Entry[],
  project: string | undefined,
  findings: Finding[],
): ToolFilter[] {
  const filters = settings.flatMap((file) => [
    geminiFilter(name, file),
    claudeCodeFilter(name, file, findings),
    claudeCodeFilter(name, objectOf(objectOf(file.projects)[project ?? ""]), findings),
    opencodeFilter(name, file, findings),
    zedFilter(name, file),
  ]);
  if (filters.some(({ disabled }) => disabled)) {
    findings.push(warningAt([], "is disabled by a setting outside its entry"));
  }
  return filters;
}

/** Zed switches tools on and off in its agent's profiles, of which the default one counts. */
function zedFilter(name: string, { agent, context_servers }: Entry): ToolFilter {
  if (!context_servers) return {};
  const { profiles, default_profile } = objectOf(agent);
  const profile = objectOf(objectOf(profiles)[stringOf(default_profile) || "write"]);
  const tools = Object.entries(objectOf(objectOf(objectOf(profile.context_servers)[name]).tools));
  const switched = (isOn: boolean): string[] => tools.filter(([, on]) => on === isOn).map(([tool]) => tool);
  const permissions = Object.entries(objectOf(objectOf(objectOf(agent).tool_permissions).tools));
  const denied = permissions
    .filter(([tool, rule]) => tool.startsWith(`mcp:${name}:`) && objectOf(rule).default === "deny")
    .map(([tool]) => tool.slice(`mcp:${name}:`.length));
  return {
    exclude: [...switched(false), ...denied],
    ...(profile.enable_all_context_servers === false && { include: switched(true) }),
  };
}
