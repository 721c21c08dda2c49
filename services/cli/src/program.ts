import type { Access, Directory } from "@toolyard/guardian";
import { Command } from "commander";
import { addChatCommands } from "./chat/commands.ts";
import { asClient, client, collect, withFiles } from "./flags.ts";
import { addHubCommands } from "./hub/commands.ts";
import { IDENTITY } from "./identity.ts";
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

  const serve = asGateway(program.command("serve").description("run the gateway"));
  asGateway(serve.command("hub").description("the same as serve"));
  asNode(serve.command("mcp").description("run a node, which serves this machine's file and shell tools"));

  const worker = withRedis(asService(program.command("worker")))
    .description("run stdio servers for the gateways on a Redis")
    .option("--concurrency <calls>", "how many calls run at once (TOOLYARD_CONCURRENCY; default 64)")
    .option("--pool <name>", 'run only the servers with this "pool" (TOOLYARD_POOL)')
    .option("--port <number>", "a port for the probes and /metrics (TOOLYARD_WORKER_PORT; default none)")
    .action(async (_flags, self) => {
      await (await import("./worker.ts")).work(self.optsWithGlobals());
    });
  worker
    .command("key")
    .description("print the worker key that goes with TOOLYARD_SECRET_KEY")
    .action(async () => (await import("./worker.ts")).printWorkerKey());

  const mcp = program.command("mcp").description("manage servers and run their tools");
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
    .option("--isolation <mode>", "fresh, session or shared")
    .option("--force", "replace a server of the same name")
    .action(async (words: string[], _flags, self) => {
      // Commander does not say which words came after the --.
      const dashes = process.argv.indexOf("--");
      const command = dashes === -1 ? undefined : process.argv.slice(dashes + 1);
      const before = words.slice(0, words.length - (command?.length ?? 0));
      await (await import("./mcp/add.ts")).add(before, command, self.optsWithGlobals());
    });
  asClient(mcp.command("browse"))
    .description("search the bundled list and the registry for servers to add")
    .argument("[query...]")
    .option("--json", "print JSON")
    .action(async (words, _flags, self) => {
      await (await import("./mcp/browse.ts")).browse(words, self.optsWithGlobals());
    });
  asClient(mcp.command("import"))
    .description("add the servers from another MCP client's config file")
    .argument("<file>")
    .option("--force", "replace servers of the same name")
    .action(async (file, _flags, self) => {
      await (await import("./mcp/import.ts")).importServers(file, self.optsWithGlobals());
    });
  asClient(mcp.command("list"))
    .description("list the servers")
    .option("--check", "contact each server first, and fail if one cannot be used")
    .option("--json", "print JSON")
    .action(async (_flags, self) => {
      await (await import("./mcp/list.ts")).list(self.optsWithGlobals());
    });
  asClient(mcp.command("info"))
    .description("show a server and its tools")
    .argument("<server>")
    .option("--json", "print JSON")
    .action(async (server, _flags, self) => {
      await (await import("./mcp/info.ts")).info(server, self.optsWithGlobals());
    });
  asClient(mcp.command("search"))
    .description("find tools by what they do")
    .argument("<words...>")
    .option("--server <name>", "search only this server")
    .option("--limit <count>", "how many at most (default 10)")
    .option("--json", "print JSON")
    .action(async (words, _flags, self) => {
      await (await import("./mcp/search.ts")).search(words, self.optsWithGlobals());
    });
  asClient(mcp.command("run"))
    .description("run one or more of a server's tools, over one connection")
    .argument("<server>")
    .argument("<tool...>", "each tool, followed by key=value, key=@file, key=@- or one JSON object")
    .option("--json", "print the MCP result")
    .option("--detach", "run one tool as a job, and print its id")
    .showHelpAfterError("(a tool's arguments are written key=value; add --help for usage)")
    .action(async (server, words, _flags, self) => {
      await (await import("./mcp/run.ts")).run(server, words, self.optsWithGlobals());
    });
  asClient(mcp.command("remove"))
    .description("remove a server")
    .argument("<server>")
    .action(async (server, _flags, self) => {
      await (await import("./mcp/remove.ts")).remove(server, self.optsWithGlobals());
    });
  client(mcp, "held <server>", "show how the tools that pin_definitions holds have changed").action(
    async (server, _flags, self) => {
      await (await import("./mcp/held.ts")).held(server, self.optsWithGlobals());
    },
  );
  asClient(mcp.command("accept <server> <id...>"))
    .description('accept held tools, by the ids that "mcp held" shows')
    .action(async (server, ids, _flags, self) => {
      await (await import("./mcp/held.ts")).accept(server, ids, self.optsWithGlobals());
    });
  asClient(mcp.command("login"))
    .description("sign in to a server")
    .argument("<server>")
    .option("--no-browser", "only print the URL")
    .option("--port <number>", "the loopback port for the callback (default 8091)")
    .action(async (server, _flags, self) => {
      await (await import("./mcp/sign-in.ts")).login(server, self.optsWithGlobals());
    });
  asClient(mcp.command("logout"))
    .description("remove your grant for a server, and have it revoked")
    .argument("<server>")
    .option("--local-only", "do not contact the issuer")
    .action(async (server, _flags, self) => {
      await (await import("./mcp/sign-in.ts")).logout(server, self.optsWithGlobals());
    });
  asClient(mcp.command("status"))
    .description("show your sign-ins, with their scopes and expiry")
    .argument("[server]")
    .option("--json", "print JSON")
    .action(async (server, _flags, self) => {
      await (await import("./mcp/sign-in.ts")).status(server, self.optsWithGlobals());
    });
  withFiles(mcp.command("path"))
    .description("print where mcp.json is")
    .option("--json", "print the settings file and data directory too")
    .action(async (_flags, self) => {
      (await import("./mcp/path.ts")).path(self.optsWithGlobals());
    });

  const job = program.command("job").description("follow and cancel jobs");
  asClient(job.command("list"))
    .description("list jobs, newest first")
    .option("--status <status>", "queued, running, succeeded, failed, cancelled or interrupted")
    .option("--limit <count>", "how many at most (default 100)")
    .option("--json", "print JSON")
    .action(async (_flags, self) => {
      await (await import("./job/list.ts")).list(self.optsWithGlobals());
    });
  asClient(job.command("wait"))
    .description("wait for a job to end, and print its result")
    .argument("<id>")
    .option("--json", "print the job")
    .action(async (id, _flags, self) => {
      await (await import("./job/wait.ts")).wait(id, self.optsWithGlobals());
    });
  asClient(job.command("cancel"))
    .description("cancel a job")
    .argument("<id>")
    .action(async (id, _flags, self) => {
      await (await import("./job/cancel.ts")).cancel(id, self.optsWithGlobals());
    });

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

function asService(command: Command): Command {
  return withFiles(command)
    .option("--log-level <level>", "debug, info, warn, error or silent (TOOLYARD_LOG_LEVEL; default info)")
    .option("--host <address>", "the address to listen on (TOOLYARD_HOST; default 127.0.0.1)")
    .option(
      "--metrics-port <number>",
      "a port for /metrics and the probes, with no token (TOOLYARD_METRICS_PORT)",
    );
}

function withRedis(command: Command): Command {
  return command
    .option("--redis <url>", "the Redis that gateways and workers share (TOOLYARD_REDIS_URL)")
    .option("--redis-prefix <word>", "begins every key there (TOOLYARD_REDIS_PREFIX; default toolyard)");
}

function asNode(command: Command): Command {
  const directories: Directory[] = [];
  const allow = (access: Access) => (path: string) => void directories.push({ path, access });
  return asService(command)
    .option("--tools <names>", 'required: "all", or a comma list such as read_file,grep,shell')
    .option("--edit-format <format>", "edit_file, or diff for the unified_diff tool (default edit_file)")
    .option(
      "--port <number>",
      "the port to listen on (TOOLYARD_NODE_PORT; default 8080, or none with --hub-url)",
    )
    .option("--token <token>", "the token that callers send (TOOLYARD_TOKEN; default: generated once)")
    .option("--allowed-host <name>", "another Host to accept (repeatable)", collect)
    .option("--hub-url <url>", "the gateway to dial, as a reverse node (TOOLYARD_HUB_URL)")
    .option("--hub-node-id <id>", "this node's id there (TOOLYARD_HUB_NODE_ID)")
    .option("--hub-token <token>", "this node's token there, best given as TOOLYARD_HUB_TOKEN_FILE")
    .option("--read-dir <folder>", "a folder that may be read (repeatable)", allow("read"))
    .option("--write-dir <folder>", "a folder that may be read and written (repeatable)", allow("write"))
    .option(
      "--shell-allow <pattern>",
      'commands that need no approval, such as "git *" (repeatable)',
      collect,
    )
    .option("--approval <mode>", "who decides the rest: prompt, auto or yolo (default prompt)")
    .option("--auto", "let the guardian, a model, decide")
    .option("--yolo", "approve everything unseen")
    .option("--sandbox", "run commands under bubblewrap, which shows them only the allowed folders")
    .option("--sandbox-network", "let sandboxed commands use the network")
    .option("--debug", "the same as --log-level debug")
    .action(async (_flags, self) => {
      await (await import("./node.ts")).serveNode({ ...self.optsWithGlobals(), directories });
    });
}

function asGateway(command: Command): Command {
  return withRedis(asService(command))
    .option("--port <number>", "the port to listen on (TOOLYARD_PORT; default 8090)")
    .option("--token <token>", "the admin token (TOOLYARD_TOKEN; default: generated once)")
    .option(
      "--client-token <token>",
      "the token for AI clients (TOOLYARD_CLIENT_TOKEN; default: generated once)",
    )
    .option("--public-url <url>", "the URL at which clients reach the gateway (TOOLYARD_PUBLIC_URL)")
    .option(
      "--advertise-url <url>",
      "the URL at which other replicas reach this one (TOOLYARD_ADVERTISE_URL)",
    )
    .option("--allowed-host <name>", "another Host to accept (repeatable; TOOLYARD_ALLOWED_HOSTS)", collect)
    .action(async (_flags, self) => {
      await (await import("./serve.ts")).serve(self.optsWithGlobals());
    });
}
