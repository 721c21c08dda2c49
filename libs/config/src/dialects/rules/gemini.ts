import { objectOf } from "@toolyard/base";
import { type Entry, textsIn } from "../entry-texts.ts";
import type { ToolFilter } from "../tool-filter.ts";

/** Gemini CLI's lists of servers, which ignore case, and its excluded tools. Older versions had them at the top. */
export function geminiFilter(name: string, settings: Entry): ToolFilter {
  const mcp = objectOf(settings.mcp);
  const isIn = (list: unknown): boolean =>
    textsIn(list).some((listed) => listed.trim().toLowerCase() === name.trim().toLowerCase());
  const allowed = mcp.allowed ?? settings.allowMCPServers;
  const tools = textsIn(objectOf(settings.tools).exclude ?? settings.excludeTools);
  const exclude = [`mcp_${name}_`, `${name}__`].flatMap((prefix) =>
    tools.filter((tool) => tool.startsWith(prefix)).map((tool) => tool.slice(prefix.length)),
  );
  // A name with no server in front is excluded from every server.
  const bare = tools.filter((tool) => !/^mcp_|__|\(/.test(tool));
  return {
    disabled: (Array.isArray(allowed) && !isIn(allowed)) || isIn(mcp.excluded ?? settings.excludeMCPServers),
    exclude: [...exclude, ...bare],
  };
}
