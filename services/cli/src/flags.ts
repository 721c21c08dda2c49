import type { Command } from "commander";

export function withFiles(command: Command): Command {
  return command
    .option("--mcp-config <file>", "the servers file (TOOLYARD_MCP_CONFIG)")
    .option("--config <file>", "the settings file (TOOLYARD_CONFIG)")
    .option("--data-dir <folder>", "where state and logs are kept (TOOLYARD_DATA_DIR)");
}

export function asClient(command: Command, { takesToken } = { takesToken: true }): Command {
  withFiles(command).option(
    "--url <url>",
    "a running gateway to use, instead of this process (TOOLYARD_URL)",
  );
  return takesToken ? command.option("--token <token>", "that gateway's token (TOOLYARD_TOKEN)") : command;
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** A subcommand that calls the API, and can print JSON. */
export function client(parent: Command, usage: string, description: string): Command {
  return asClient(parent.command(usage)).description(description).option("--json", "print JSON");
}
