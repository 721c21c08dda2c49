import type { Command } from "commander";
import { apiCommand, jsonCommand, lazy } from "../flags.ts";

export function addScriptCommands(program: Command): void {
  const script = jsonCommand(
    program,
    "script <file>",
    "run JavaScript that calls tools, or save it as a tool",
  )
    .usage("[options] <file>, or - for standard input\n       toolyard script <command>")
    .option("--session <name>", "run it in this conversation, on a running gateway")
    .action(lazy(() => import("./run.ts"), "run"));
  const saved = () => import("./saved.ts");
  jsonCommand(script, "list", "list the saved scripts").action(lazy(saved, "list"));
  jsonCommand(script, "show <name>", "print a saved script's code").action(lazy(saved, "show"));
  jsonCommand(script, "save <name> <file>", "save a script as a tool, keeping what is not given")
    .option("--description <text>", "what it does, for the model that chooses it")
    .option("--input-schema <file>", "the JSON Schema of its arguments")
    .option("--read-only", "let it call only read-only tools, and mark it as one")
    .option("--no-read-only", "let it call any tool")
    .action(lazy(saved, "save"));
  apiCommand(script, "remove <name>", "remove a saved script").action(lazy(saved, "remove"));
}
