import { Command } from "commander";
import { addChatCommands } from "./commands/chat/commands.ts";
import { withFileFlags } from "./commands/flags.ts";
import { addGuardianCommands } from "./commands/guardian/commands.ts";
import { addHubCommands } from "./commands/hub/commands.ts";
import { addJobCommands } from "./commands/job/commands.ts";
import { addMcpCommands } from "./commands/mcp/commands.ts";
import { addPersonCommands } from "./commands/person/commands.ts";
import { addScriptCommands } from "./commands/script/commands.ts";
import { addSearchCommands } from "./commands/search/commands.ts";
import { addServiceCommands } from "./commands/services/commands.ts";
import { addTeamCommands } from "./commands/team/commands.ts";
import { IDENTITY } from "./options/identity.ts";

/** The commands and their flags. Each command's code is loaded only when it runs. */
export function createProgram(): Command {
  const program = new Command("toolyard")
    .description("One URL for all of a team's MCP servers.")
    .version(IDENTITY.version)
    .enablePositionalOptions()
    .showHelpAfterError("(add --help for usage)")
    .exitOverride();
  withFileFlags(program);

  addServiceCommands(program);
  addPersonCommands(program);
  addMcpCommands(program);
  addScriptCommands(program);
  addSearchCommands(program);
  addJobCommands(program);
  addChatCommands(program);
  addTeamCommands(program);
  addHubCommands(program);
  addGuardianCommands(program);
  return program;
}
