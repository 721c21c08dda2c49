import type { Command } from "commander";
import { apiCommand, collect, jsonCommand, lazy, withClientFlags, withFileFlags } from "../flags.ts";

/** The commands for servers and their tools. */
export function addMcpCommands(program: Command): void {
  const mcp = program.command("mcp").description("manage servers and run their tools");
  addAddingCommands(mcp);
  addServerCommands(mcp);
  addSignInCommands(mcp);
  withFileFlags(mcp.command("path"))
    .description("print where mcp.json is")
    .option("--json", "print the settings file and data directory too")
    .action(lazy(() => import("./path.ts"), "path"));
}

function addAddingCommands(mcp: Command): void {
  withClientFlags(mcp.command("add"), { takesToken: false })
    .summary("add a server")
    .description(
      "Add a server by its URL, its command, its npm package, or its name in the bundled list or the registry. The server is not contacted.",
    )
    .usage(
      "<url> | <name> <url> | <name> -- <command...> | <name> --openapi <url or file> | <search> | <@scope/package>",
    )
    .argument("[words...]")
    .showHelpAfterError("(a command's own flags go after --; add --help for usage)")
    .option("--name <name>", "the name, instead of one derived from the URL or the entry")
    .option("--token <token>", "the server's bearer token; the gateway's comes from TOOLYARD_TOKEN")
    .option("-H, --header <name: value>", "a header for the server (repeatable)", collect)
    .option("--query <NAME=value>", "a query parameter for the server (repeatable)", collect)
    .option("--openapi <url or file>", "serve a REST API from its OpenAPI description")
    .option("-e, --env <NAME=value>", "a variable for the command (repeatable)", collect)
    .option("--isolation <mode>", "auto (the default), fresh, session or shared")
    .option("--force", "replace a server of the same name")
    .action(async (words: string[], _flags, self) => {
      // Commander does not say which words came after the --.
      const dashes = process.argv.indexOf("--");
      const command = dashes === -1 ? undefined : process.argv.slice(dashes + 1);
      const before = words.slice(0, words.length - (command?.length ?? 0));
      await (await import("./add/add.ts")).add(before, command, self.optsWithGlobals());
    });
  jsonCommand(mcp, "browse [query...]", "search the bundled list and the registry for servers to add").action(
    lazy(() => import("./add/browse.ts"), "browse"),
  );
  withImportFlags(apiCommand(mcp, "import [file]", "add the servers from other MCP clients' configs"))
    .addHelpText(
      "after",
      "\nWith no file, the configs of the clients on this machine are searched. - is standard input.",
    )
    .option("-y, --yes", "with no file, add what is found without asking")
    .action(lazy(() => import("./import/import.ts"), "importServers"));
  withImportFlags(apiCommand(mcp, "add-json <name> <json>", "add a server from its entry in JSON")).action(
    lazy(() => import("./import/import.ts"), "addJson"),
  );
}

function withImportFlags(command: Command): Command {
  return command
    .option("--dry-run", "only show what would be added")
    .option("--force", "replace servers of the same name")
    .option("--from <client>", "the client that wrote it, such as gemini (default: told from the file)")
    .option("--project <folder>", "the folder that its relative paths and ${workspaceFolder} mean");
}

function addServerCommands(mcp: Command): void {
  apiCommand(mcp, "list", "list the servers")
    .option("--check", "contact each server first, and fail if one cannot be used")
    .option("--json", "print JSON")
    .action(lazy(() => import("./list.ts"), "list"));
  jsonCommand(mcp, "info <server>", "show a server and its tools").action(
    lazy(() => import("./info.ts"), "info"),
  );
  apiCommand(mcp, "search <words...>", "find tools by what they do")
    .option("--server <name>", "search only this server")
    .option("--limit <count>", "how many at most (default 10)")
    .option("--json", "print JSON")
    .action(lazy(() => import("./search.ts"), "search"));
  apiCommand(mcp, "run <server>", "run one or more of a server's tools, over one connection")
    .argument("<tool...>", "each tool, followed by key=value, key=@file, key=@- or one JSON object")
    .option("--json", "print the MCP result")
    .option("--detach", "run one tool as a job, and print its id")
    .option("--session <name>", "keep the connection on a running gateway, for later runs with this name")
    .showHelpAfterError("(a tool's arguments are written key=value; add --help for usage)")
    .action(lazy(() => import("./call/run.ts"), "run"));
  apiCommand(mcp, "remove <server>", "remove a server").action(lazy(() => import("./remove.ts"), "remove"));
  jsonCommand(mcp, "held <server>", "show how the tools that pin_definitions holds have changed").action(
    lazy(() => import("./held.ts"), "held"),
  );
  apiCommand(mcp, "accept <server> <id...>", 'accept held tools, by the ids that "mcp held" shows').action(
    lazy(() => import("./held.ts"), "accept"),
  );
}

function addSignInCommands(mcp: Command): void {
  apiCommand(mcp, "login <server>", "sign in to a server")
    .option("--no-browser", "only print the URL")
    .option("--port <number>", "the loopback port for the callback (default 8091)")
    .action(lazy(() => import("./sign-in.ts"), "login"));
  apiCommand(mcp, "logout <server>", "remove your grant for a server, and have it revoked")
    .option("--local-only", "do not contact the issuer")
    .action(lazy(() => import("./sign-in.ts"), "logout"));
  jsonCommand(mcp, "status [server]", "show your sign-ins, with their scopes and expiry").action(
    lazy(() => import("./sign-in.ts"), "status"),
  );
}
