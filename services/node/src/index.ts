export { type NodeOptions, openNode, type ToolNode } from "./node.ts";
export { askOnTerminal } from "./permissions/terminal.ts";
export { TOOL_NAMES, type ToolName } from "./tools/tools.ts";
