import type { Access, Directory } from "@toolyard/guardian";
import type { Command } from "commander";
import { collect, lazy, withFileFlags } from "../flags.ts";

/** The commands that run a gateway, a node or a worker, and the one that moves a gateway to Redis. */
export function addServiceCommands(program: Command): void {
  const serve = asGatewayCommand(program.command("serve").description("run the gateway"));
  asGatewayCommand(serve.command("hub").description("the same as serve"));
  asNodeCommand(
    serve.command("mcp").description("run a node, which serves this machine's file and shell tools"),
  );

  const worker = withRedisFlags(withServiceFlags(program.command("worker")))
    .description("run stdio servers for the gateways on a Redis")
    .option("--concurrency <calls>", "how many calls run at once (TOOLYARD_CONCURRENCY; default 64)")
    .option("--pool <name>", 'run only the servers with this "pool" (TOOLYARD_POOL)')
    .option("--port <number>", "a port for the probes and /metrics (TOOLYARD_WORKER_PORT; default none)")
    .action(lazy(() => import("../../run/worker.ts"), "runWorker"));
  worker
    .command("key")
    .description("print the worker key that goes with TOOLYARD_SECRET_KEY")
    .action(async () => (await import("../../run/worker.ts")).printWorkerKey());

  withRedisFlags(withFileFlags(program.command("migrate")))
    .description("copy all that a stopped gateway has stored into an unused Redis")
    .action(lazy(() => import("../../run/migrate.ts"), "migrate"));
}

function withServiceFlags(command: Command): Command {
  return withFileFlags(command)
    .option("--log-level <level>", "debug, info, warn, error or silent (TOOLYARD_LOG_LEVEL; default info)")
    .option("--host <address>", "the address to listen on (TOOLYARD_HOST; default 127.0.0.1)")
    .option(
      "--metrics-port <number>",
      "a port for /metrics and the probes, with no token (TOOLYARD_METRICS_PORT)",
    );
}

function withRedisFlags(command: Command): Command {
  return command
    .option("--redis <url>", "the Redis that gateways and workers share (TOOLYARD_REDIS_URL)")
    .option("--redis-prefix <word>", "begins every key there (TOOLYARD_REDIS_PREFIX; default toolyard)");
}

function asNodeCommand(command: Command): Command {
  const directories: Directory[] = [];
  const allow = (access: Access) => (path: string) => void directories.push({ path, access });
  return withServiceFlags(command)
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
    .option("--sandbox", "run commands in a sandbox that shows them only the allowed folders")
    .option("--sandbox-network", "let sandboxed commands use the network")
    .option("--debug", "the same as --log-level debug")
    .action(async (_flags, self) => {
      await (await import("../../run/node.ts")).serveNode({ ...self.optsWithGlobals(), directories });
    });
}

function asGatewayCommand(command: Command): Command {
  return withRedisFlags(withServiceFlags(command))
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
    .action(lazy(() => import("../../run/gateway.ts"), "serve"));
}
