import type { Command } from "commander";
import { asClient, client, collect, withFiles } from "../flags.ts";

/** The commands for servers and their tools. */
export function addMcpCommands(program: Command): void {
  const mcp = program.command("mcp").description("manage servers and run their tools");
  addAddingCommands(mcp);
  addServerCommands(mcp);
  addSignInCommands(mcp);
  withFiles(mcp.command("path"))
    .description("print where mcp.json is")
    .option("--json", "print the settings file and data directory too")
    .action(async (_flags, self) => {
      (await import("./path.ts")).path(self.optsWithGlobals());
    });
}

function addAddingCommands(mcp: Command): void {
  asClient(mcp.command("add"), { takesToken: false })
    .summary("add a server")
    .description(
      "Add a server by its URL, its command, its npm package, or its name in the bundled list or the registry. The server is not contacted.",
    )
    .usage("<url> | <name> <url> | <name> -- <command...> | <search> | <@scope/package>")
    .argument("[words...]")
    .showHelpAfterError("(a command's own flags go after --; add --help for usage)")
    .option("--name <name>", "the name, instead of one derived from the URL or the entry")
    .option("--token <token>", "the server's bearer token; the gateway's comes from TOOLYARD_TOKEN")
    .option("-H, --header <name: value>", "a header for the server (repeatable)", collect)
    .option("-e, --env <NAME=value>", "a variable for the command (repeatable)", collect)
    .option("--isolation <mode>", "auto (the default), fresh, session or shared")
    .option("--force", "replace a server of the same name")
    .action(async (words: string[], _flags, self) => {
      // Commander does not say which words came after the --.
      const dashes = process.argv.indexOf("--");
      const command = dashes === -1 ? undefined : process.argv.slice(dashes + 1);
      const before = words.slice(0, words.length - (command?.length ?? 0));
      await (await import("./add.ts")).add(before, command, self.optsWithGlobals());
    });
  asClient(mcp.command("browse"))
    .description("search the bundled list and the registry for servers to add")
    .argument("[query...]")
    .option("--json", "print JSON")
    .action(async (words, _flags, self) => {
      await (await import("./browse.ts")).browse(words, self.optsWithGlobals());
    });
  asClient(mcp.command("import"))
    .description("add the servers from another MCP client's config file")
    .argument("<file>")
    .option("--force", "replace servers of the same name")
    .action(async (file, _flags, self) => {
      await (await import("./import.ts")).importServers(file, self.optsWithGlobals());
    });
}

function addServerCommands(mcp: Command): void {
  asClient(mcp.command("list"))
    .description("list the servers")
    .option("--check", "contact each server first, and fail if one cannot be used")
    .option("--json", "print JSON")
    .action(async (_flags, self) => {
      await (await import("./list.ts")).list(self.optsWithGlobals());
    });
  asClient(mcp.command("info"))
    .description("show a server and its tools")
    .argument("<server>")
    .option("--json", "print JSON")
    .action(async (server, _flags, self) => {
      await (await import("./info.ts")).info(server, self.optsWithGlobals());
    });
  asClient(mcp.command("search"))
    .description("find tools by what they do")
    .argument("<words...>")
    .option("--server <name>", "search only this server")
    .option("--limit <count>", "how many at most (default 10)")
    .option("--json", "print JSON")
    .action(async (words, _flags, self) => {
      await (await import("./search.ts")).search(words, self.optsWithGlobals());
    });
  asClient(mcp.command("run"))
    .description("run one or more of a server's tools, over one connection")
    .argument("<server>")
    .argument("<tool...>", "each tool, followed by key=value, key=@file, key=@- or one JSON object")
    .option("--json", "print the MCP result")
    .option("--detach", "run one tool as a job, and print its id")
    .option("--session <name>", "keep the connection on a running gateway, for later runs with this name")
    .showHelpAfterError("(a tool's arguments are written key=value; add --help for usage)")
    .action(async (server, words, _flags, self) => {
      await (await import("./run.ts")).run(server, words, self.optsWithGlobals());
    });
  asClient(mcp.command("remove"))
    .description("remove a server")
    .argument("<server>")
    .action(async (server, _flags, self) => {
      await (await import("./remove.ts")).remove(server, self.optsWithGlobals());
    });
  client(mcp, "held <server>", "show how the tools that pin_definitions holds have changed").action(
    async (server, _flags, self) => {
      await (await import("./held.ts")).held(server, self.optsWithGlobals());
    },
  );
  asClient(mcp.command("accept <server> <id...>"))
    .description('accept held tools, by the ids that "mcp held" shows')
    .action(async (server, ids, _flags, self) => {
      await (await import("./held.ts")).accept(server, ids, self.optsWithGlobals());
    });
}

function addSignInCommands(mcp: Command): void {
  asClient(mcp.command("login"))
    .description("sign in to a server")
    .argument("<server>")
    .option("--no-browser", "only print the URL")
    .option("--port <number>", "the loopback port for the callback (default 8091)")
    .action(async (server, _flags, self) => {
      await (await import("./sign-in.ts")).login(server, self.optsWithGlobals());
    });
  asClient(mcp.command("logout"))
    .description("remove your grant for a server, and have it revoked")
    .argument("<server>")
    .option("--local-only", "do not contact the issuer")
    .action(async (server, _flags, self) => {
      await (await import("./sign-in.ts")).logout(server, self.optsWithGlobals());
    });
  asClient(mcp.command("status"))
    .description("show your sign-ins, with their scopes and expiry")
    .argument("[server]")
    .option("--json", "print JSON")
    .action(async (server, _flags, self) => {
      await (await import("./sign-in.ts")).status(server, self.optsWithGlobals());
    });
}
