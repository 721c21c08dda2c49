import type { Command } from "commander";
import { apiCommand, jsonCommand, lazy } from "../flags.ts";

/** The commands for mounted nodes, and for the calls that wait for a person. */
export function addHubCommands(program: Command): void {
  addNodeCommands(program.command("node").description("mount dev boxes"));
  addApprovalCommands(program.command("approval").description("decide the calls that wait for a person"));
}

function addNodeCommands(node: Command): void {
  const load = (): Promise<typeof import("./node.ts")> => import("./node.ts");
  jsonCommand(node, "add <id>", "mount a node, and print the line to run on it")
    .option("--tools <names>", "the tools in that line (default all)")
    .option("--node-url <url>", "make it a direct node, which the gateway dials here")
    .option("--node-token <token>", "the token that a direct node has already (TOOLYARD_NODE_TOKEN)")
    .option("--owner <user>", "who decides its approvals, besides the admins (default: you)")
    .option("--shared", "let others use it, as their profiles allow (an admin's default)")
    .option("--private", "keep it to its owner (a member's default)")
    .option("--timeout <duration>", "how long a call may take (default 600 s)")
    .option("--pin-definitions", "hold its new and changed tools until an admin accepts them")
    .option("--description <text>", "what it is for")
    .action(lazy(load, "add"));
  jsonCommand(node, "command <id>", "print the line that starts a node again")
    .option("--tools <names>", "the tools in that line (default: as before)")
    .option("--new-token", "put a new token in it, and cut off the node that has the old one")
    .action(lazy(load, "command"));
  jsonCommand(node, "list", "list the nodes").action(lazy(load, "list"));
  jsonCommand(node, "test <id>", "contact a node, and fail if it cannot be used").action(lazy(load, "test"));
  jsonCommand(node, "share <id>", "let others use a node, as their profiles allow").action(
    async (id, _flags, self) => (await load()).share(id, true, self.optsWithGlobals()),
  );
  jsonCommand(node, "unshare <id>", "keep a node to its owner").action(async (id, _flags, self) =>
    (await load()).share(id, false, self.optsWithGlobals()),
  );
  apiCommand(node, "remove <id>", "remove a node, and cut it off").action(lazy(load, "remove"));
}

function addApprovalCommands(approval: Command): void {
  const load = (): Promise<typeof import("./approval.ts")> => import("./approval.ts");
  jsonCommand(approval, "list", "show the calls that wait, with their exact arguments")
    .option("--status <status>", "approved, denied, expired, withdrawn, ended or all (default pending)")
    .option("--limit <count>", "how many at most (default 100)")
    .action(lazy(load, "list"));
  jsonCommand(approval, "approve <id...>", "let calls run")
    .option("--reason <text>", "for the audit log")
    .option("--for <duration>", "also let this person repeat the same call for that long, such as 8h")
    .option("--any-arguments", "with --for: let them make any call of the tool")
    .action(async (ids, _flags, self) => (await load()).decide(ids, "approve", self.optsWithGlobals()));
  jsonCommand(approval, "deny <id...>", "refuse calls")
    .option("--reason <text>", "the caller is told it")
    .action(async (ids, _flags, self) => (await load()).decide(ids, "deny", self.optsWithGlobals()));
  jsonCommand(approval, "standing", "list the standing approvals").action(lazy(load, "listStanding"));
  apiCommand(approval, "revoke <id>", "revoke a standing approval").action(lazy(load, "revoke"));
}
