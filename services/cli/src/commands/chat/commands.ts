import type { Command } from "commander";
import { apiCommand, collect, lazy } from "../flags.ts";

/** The commands in which a model uses the tools. */
export function addChatCommands(program: Command): void {
  const add = (usage: string, description: string, servers: string): Command =>
    apiCommand(program, usage, description)
      .option(
        "--mcp <servers>",
        `a comma list of the servers that it may use, "all" or "none" (default ${servers})`,
        collect,
      )
      .option("-m, --model <name>", "one of the providers in the settings (default: default_provider)");

  add("ask [question...]", "have a model answer, with your tools and any piped input", "all")
    .option("--json", "print the answer and its calls as JSON")
    .action(lazy(() => import("./ask.ts"), "ask"));
  add("chat", "talk with a model that has your tools", "all").action(lazy(() => import("./chat.ts"), "chat"));
  add("exec <task...>", "have a model propose a shell command, which runs if you confirm it", "none").action(
    lazy(() => import("./exec.ts"), "exec"),
  );
  add("edit <change...>", "have a model propose a change to a file, which is made if you confirm it", "none")
    .requiredOption("-f, --file <file>", "the file")
    .action(lazy(() => import("./edit.ts"), "edit"));
}
