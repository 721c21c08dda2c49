import { ConfigError } from "@toolyard/config";
import { NODE_TOOLS, type NodeToolName } from "@toolyard/tunnel";
import type { Tool, ToolDependencies } from "../toolkit/tool.ts";
import { createTool as createManageWorkspace } from "./manage-workspace/tool.ts";

type ToolLoader = (deps: ToolDependencies) => Promise<{ createTool(deps: ToolDependencies): Tool }>;

/** Only the chosen tools are loaded. */
const TOOLS = {
  read_file: () => import("./read-file/tool.ts"),
  write_file: () => import("./write-file/tool.ts"),
  edit_file: ({ editFormat }) =>
    editFormat === "diff" ? import("./unified-diff/tool.ts") : import("./edit-file/tool.ts"),
  glob: () => import("./glob/tool.ts"),
  grep: () => import("./grep/tool.ts"),
  shell: () => import("./shell/tool.ts"),
  web_search: () => import("./web-search/tool.ts"),
  read_url: () => import("./read-url/tool.ts"),
  image_generate: () => import("./image-generate/tool.ts"),
} satisfies Record<ToolName, ToolLoader>;

export type ToolName = NodeToolName;

export const TOOL_NAMES: ToolName[] = [...NODE_TOOLS];

/** Builds the chosen tools. A tool that throws a `ConfigError` is skipped with a warning. */
export async function createTools(
  chosen: ToolName[],
  deps: ToolDependencies,
  warn: (text: string) => void,
): Promise<Tool[]> {
  const tools: Tool[] = [];
  for (const name of TOOL_NAMES.filter((known) => chosen.includes(known))) {
    const load: ToolLoader = TOOLS[name];
    try {
      tools.push((await load(deps)).createTool(deps));
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      warn(`${name} is skipped: ${error.message}.`);
    }
  }
  return tools.some(({ takesPaths }) => takesPaths) ? [...tools, createManageWorkspace()] : tools;
}
