import type { Command } from "commander";
import { asClient, client, collect } from "../flags.ts";

/** The commands for people, what they may do, and what they have done. */
export function addTeamCommands(program: Command): void {
  addUserCommands(program.command("user").description("manage people"));
  addTokenCommands(program.command("token").description("manage personal and service tokens"));
  addProfileCommands(program.command("profile").description("manage what people may use"));
  addSecretCommands(program.command("secret").description("manage your own values for ${user:NAME}"));
  client(program, "audit", "show who did what, newest first")
    .option("--user <name>", "only this person's")
    .option("--server <name>", "only on this server")
    .option("--tool <name>", "only of this tool, by its own name")
    .option("--action <action>", "such as tools/call or user.add")
    .option("--outcome <outcome>", "such as ok, tool_error or not_found")
    .option("--since <time>", "a date, a time with its zone, or an age such as 24h")
    .option("--until <time>", "the same")
    .option("--limit <count>", "how many at most (default 100; with --jsonl, all)")
    .option("--jsonl", "export as JSON Lines")
    .action(async (_flags, self) => (await import("./audit.ts")).audit(self.optsWithGlobals()));
}

function addUserCommands(user: Command): void {
  const code = (): Promise<typeof import("./user.ts")> => import("./user.ts");
  client(user, "add <name>", "add a user")
    .option("--role <role>", "admin or member (default member)")
    .option("--profile <name>", 'what they may use (default for a member: the profile "default")')
    .action(async (name, _flags, self) => (await code()).add(name, self.optsWithGlobals()));
  client(user, "list", "list the users").action(async (_flags, self) =>
    (await code()).list(self.optsWithGlobals()),
  );
  client(user, "set <name>", "change a user's role or profile")
    .option("--role <role>", "admin or member")
    .option("--profile <name>", "what they may use")
    .option("--no-profile", "unbind their profile")
    .action(async (name, _flags, self) => (await code()).set(name, self.optsWithGlobals()));
  asClient(user.command("remove <name>"))
    .description("remove a user, with their tokens, secrets, grants and nodes")
    .action(async (name, _flags, self) => (await code()).remove(name, self.optsWithGlobals()));
}

function addTokenCommands(token: Command): void {
  const code = (): Promise<typeof import("./token.ts")> => import("./token.ts");
  client(token, "create", "create a token, and print it once")
    .option("--user <name>", "whose it is (default: yours)")
    .option("--service <name>", "make it a service's instead")
    .option("--scope <scope>", "call, approve or admin (repeatable; default call)", collect)
    .option("--profile <name>", "narrow it to this profile")
    .option("--expires-in <duration>", "such as 90d, 12h or 3600 (default: never)")
    .option("--label <text>", "what it is for")
    .action(async (_flags, self) => (await code()).create(self.optsWithGlobals()));
  client(token, "list", "list tokens").action(async (_flags, self) =>
    (await code()).list(self.optsWithGlobals()),
  );
  asClient(token.command("revoke <id>"))
    .description("revoke a token")
    .action(async (id, _flags, self) => (await code()).revoke(id, self.optsWithGlobals()));
}

function addProfileCommands(profile: Command): void {
  const code = (): Promise<typeof import("./profile.ts")> => import("./profile.ts");
  client(profile, "set <name>", "add or replace a profile")
    .option("--allow <pattern>", 'such as "github/*" (repeatable; default everything)', collect)
    .option("--deny <pattern>", "wins over --allow (repeatable)", collect)
    .option("--pin <pattern>", "tools that are never deferred (repeatable)", collect)
    .option(
      "--approval <pattern=mode>",
      'tools that need approval, such as "github/delete_*=prompt" or =auto (repeatable)',
      collect,
    )
    .option(
      "--model <pattern>",
      'models to chat with, such as "work" or "*" (repeatable; default none)',
      collect,
    )
    .option("--discovery <mode>", "auto, eager or deferred")
    .option("--rate-limit <calls>", "calls a minute for each person, or calls/duration such as 1000/1h")
    .option("--description <text>", "what it is for")
    .action(async (name, _flags, self) => (await code()).set(name, self.optsWithGlobals()));
  client(profile, "list", "list the profiles").action(async (_flags, self) =>
    (await code()).list(self.optsWithGlobals()),
  );
  asClient(profile.command("remove <name>"))
    .description("remove a profile")
    .action(async (name, _flags, self) => (await code()).remove(name, self.optsWithGlobals()));
}

function addSecretCommands(secret: Command): void {
  const code = (): Promise<typeof import("./secret.ts")> => import("./secret.ts");
  asClient(secret.command("set <name> [value]"))
    .description("set a secret; with no value, it is asked for, or read from standard input")
    .action(async (name, value, _flags, self) => (await code()).set(name, value, self.optsWithGlobals()));
  client(secret, "list", "list your secrets' names").action(async (_flags, self) =>
    (await code()).list(self.optsWithGlobals()),
  );
  asClient(secret.command("remove <name>"))
    .description("remove a secret")
    .action(async (name, _flags, self) => (await code()).remove(name, self.optsWithGlobals()));
}
