import { Command } from "commander";
import { addChatCommands } from "./chat/commands.ts";
import { withFiles } from "./flags.ts";
import { addHubCommands } from "./hub/commands.ts";
import { IDENTITY } from "./identity.ts";
import { addJobCommands } from "./job/commands.ts";
import { addMcpCommands } from "./mcp/commands.ts";
import { addServiceCommands } from "./service-commands.ts";
import { addTeamCommands } from "./team/commands.ts";

/** The commands and their flags. Each command's code is loaded only when it runs. */
export function createProgram(): Command {
  const program = new Command("toolyard")
    .description("One URL for all of a team's MCP servers.")
    .version(IDENTITY.version)
    .enablePositionalOptions()
    .showHelpAfterError("(add --help for usage)")
    .exitOverride();
  withFiles(program);

  addServiceCommands(program);
  addMcpCommands(program);
  addJobCommands(program);
  addChatCommands(program);
  addTeamCommands(program);
  addHubCommands(program);

  const guardian = program.command("guardian").description("try the model that approves a node's actions");
  withFiles(guardian.command("score"))
    .description("put a model-labelled set of safe and unsafe actions to the guardian; nothing is run")
    .option("--json", "print JSON")
    .action(async (_flags, self) => {
      await (await import("./guardian-score.ts")).score(self.optsWithGlobals());
    });
  return program;
}
