import type { Command } from "commander";
import { apiCommand, collect, jsonCommand, lazy } from "../flags.ts";

/** The commands for people, what they may do, and what they have done. */
export function addTeamCommands(program: Command): void {
  addUserCommands(program.command("user").description("manage people"));
  addTokenCommands(program.command("token").description("manage personal and service tokens"));
  addProfileCommands(program.command("profile").description("manage what people may use"));
  jsonCommand(
    program.command("access").description("see what people may use"),
    "explain <tool>",
    "say whether a person may call server/tool, and by which rules",
  )
    .requiredOption("--user <name>", "the person")
    .option("--arguments <json>", "evaluate the rules on these arguments")
    .action(lazy(() => import("./access.ts"), "explain"));
  addSecretCommands(program.command("secret").description("manage your own values for ${user:NAME}"));
  jsonCommand(program, "audit", "show who did what, newest first")
    .option("--user <name>", "only this person's")
    .option("--client <text>", "only from clients with this in their name, or from this address")
    .option("--server <name>", "only on this server")
    .option("--tool <name>", "only of this tool, by its own name")
    .option("--action <action>", "such as tools/call or user.add")
    .option("--outcome <outcome>", "such as ok, tool_error or not_found, or any_failure")
    .option("--since <time>", "a date, a time with its zone, or an age such as 24h")
    .option("--until <time>", "the same")
    .option("--limit <count>", "how many at most (default 100; with --jsonl, all)")
    .option("--jsonl", "export as JSON Lines")
    .action(lazy(() => import("./audit.ts"), "audit"));
  jsonCommand(program, "usage", "count everyone's tool calls")
    .option("--by <group>", "server, tool or user (default server)")
    .option("--days <count>", "how many days in UTC, with today (default 7)")
    .option("--limit <count>", "how many rows at most (default 20, up to 100)")
    .option("--unused", "list the tools that nobody called instead")
    .action(lazy(() => import("./usage.ts"), "usage"));
}

function addUserCommands(user: Command): void {
  const load = (): Promise<typeof import("./user.ts")> => import("./user.ts");
  const withAccessFlags = (command: Command): Command =>
    command
      .option("--role <role>", "admin or member (default member)")
      .option("--profile <name>", 'what they may use (repeatable; default for a member: "default")', collect);
  withAccessFlags(jsonCommand(user, "add <name>", "add a user")).action(lazy(load, "add"));
  withAccessFlags(
    jsonCommand(
      user,
      "invite <name>",
      "print a link that signs a user in once, and add them if they are new",
    ),
  ).action(lazy(load, "invite"));
  jsonCommand(user, "list", "list the users").action(lazy(load, "list"));
  jsonCommand(user, "set <name>", "change a user's role or profiles")
    .option("--role <role>", "admin or member")
    .option("--profile <name>", "what they may use (repeatable)", collect)
    .option("--no-profile", "unbind their profiles")
    .action(lazy(load, "set"));
  apiCommand(user, "disable <name>", "shut a user out, and end their jobs and connections").action(
    lazy(load, "disable"),
  );
  apiCommand(user, "enable <name>", "let a disabled user in again").action(lazy(load, "enable"));
  apiCommand(
    user,
    "remove <name>",
    "remove a user, with their tokens, secrets, grants, folders and nodes",
  ).action(lazy(load, "remove"));
}

function addTokenCommands(token: Command): void {
  const load = (): Promise<typeof import("./token.ts")> => import("./token.ts");
  jsonCommand(token, "create", "create a token, and print it once")
    .option("--user <name>", "whose it is (default: yours)")
    .option("--service <name>", "make it a service's instead")
    .option("--scope <scope>", "call, approve or admin (repeatable; default call)", collect)
    .option("--profile <name>", "narrow it to this profile")
    .option("--expires-in <duration>", "such as 90d, 12h or 3600 (default: never)")
    .option("--label <text>", "what it is for")
    .action(lazy(load, "create"));
  jsonCommand(token, "list", "list tokens and connected clients").action(lazy(load, "list"));
  apiCommand(token, "revoke <id>", "revoke a token").action(lazy(load, "revoke"));
}

function addProfileCommands(profile: Command): void {
  const load = (): Promise<typeof import("./profile.ts")> => import("./profile.ts");
  jsonCommand(profile, "set <name>", "add a profile, or change the parts of one that are given")
    .option("--allow <pattern>", 'such as "github/*" (repeatable; default everything)', collect)
    .option("--deny <pattern>", "wins over --allow (repeatable)", collect)
    .option("--pin <pattern>", "tools that are never deferred (repeatable)", collect)
    .option(
      "--approval <pattern=mode>",
      'tools that need approval, such as "github/delete_*=prompt" or =auto (repeatable)',
      collect,
    )
    .option(
      "--rule <rule>",
      `deny, prompt or auto by arguments, such as "deny github/* when args.owner != 'acme'" (repeatable)`,
      collect,
    )
    .option(
      "--approver <name>",
      "who decides its approvals: a user, profile:NAME, or self (repeatable)",
      collect,
    )
    .option(
      "--model <pattern>",
      'models to chat with, such as "work" or "*" (repeatable; default none)',
      collect,
    )
    .option(
      "--filter <filter>",
      `"mask secrets", "deny NAME matching REGEX" or "webhook NAME"; prompt holds for approval (repeatable)`,
      collect,
    )
    .option("--scripts <boolean>", "whether callers may send scripts of their own (default true)")
    .option("--max-result-tokens <tokens>", "a larger result is kept, and the model is given its beginning")
    .option("--discovery <mode>", "auto, eager or deferred")
    .option("--rate-limit <calls>", "calls a minute for each person, or calls/duration such as 1000/1h")
    .option("--description <text>", "what it is for")
    .option("--replace", "also put the parts that are not given back to their defaults")
    .action(lazy(load, "set"));
  jsonCommand(profile, "list", "list the profiles").action(lazy(load, "list"));
  apiCommand(profile, "remove <name>", "remove a profile").action(lazy(load, "remove"));
}

function addSecretCommands(secret: Command): void {
  const load = (): Promise<typeof import("./secret.ts")> => import("./secret.ts");
  apiCommand(
    secret,
    "set <name> [value]",
    "set a secret; with no value, it is asked for, or read from standard input",
  ).action(lazy(load, "set"));
  jsonCommand(secret, "list", "list your secrets' names").action(lazy(load, "list"));
  apiCommand(secret, "remove <name>", "remove a secret").action(lazy(load, "remove"));
}
