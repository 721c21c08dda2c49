import type { Command } from "commander";

export function withFileFlags(command: Command): Command {
  return command
    .option("--mcp-config <file>", "the servers file (TOOLYARD_MCP_CONFIG)")
    .option("--config <file>", "the settings file (TOOLYARD_CONFIG)")
    .option("--data-dir <folder>", "where state and logs are kept (TOOLYARD_DATA_DIR)");
}

export function withClientFlags(command: Command, { takesToken } = { takesToken: true }): Command {
  withFileFlags(command).option(
    "--url <url>",
    "a running gateway to use (TOOLYARD_URL; default: your login, or else this process)",
  );
  return takesToken ? command.option("--token <token>", "that gateway's token (TOOLYARD_TOKEN)") : command;
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Adds a subcommand that calls the API. */
export function apiCommand(parent: Command, usage: string, description: string): Command {
  return withClientFlags(parent.command(usage)).description(description);
}

/** Adds a subcommand that calls the API and can print JSON. */
export function jsonCommand(parent: Command, usage: string, description: string): Command {
  return apiCommand(parent, usage, description).option("--json", "print JSON");
}

/** An action that loads its module only when it runs. The export `name` gets the arguments, then all the flags. */
export function lazy<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, (...args: never[]) => unknown>>,
  name: Name,
): (this: Command) => Promise<void> {
  return async function () {
    await Reflect.apply((await load())[name], undefined, [...this.processedArgs, this.optsWithGlobals()]);
  };
}
