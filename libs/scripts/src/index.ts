export type { ScriptError, ScriptTask, ToolReply, ToolRequest } from "./messages.ts";
export { runScript, type ScriptEnd } from "./run-script.ts";
