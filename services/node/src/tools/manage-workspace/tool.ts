import { Failure } from "@toolyard/base";
import { z } from "zod";
import { formatDirectories } from "../../permissions/rules.ts";
import { defineTool, pathString, type Tool } from "../../toolkit/tool.ts";

export function createTool(): Tool {
  return defineTool({
    name: "manage_workspace",
    description:
      "List the directories that the file tools may use, ask for another, or give one up. A grant needs approval, belongs to your session (or, with none, to your token), lasts until the node stops, and never allows a shell command.",
    effect: "adds",
    takesPaths: true,
    input: {
      action: z.enum(["grant", "list", "revoke"]),
      path: pathString.optional().describe("The directory to grant or revoke."),
      access: z.enum(["read", "write"]).default("read").describe("Write implies read."),
      reason: z.string().max(1000).optional().describe("Why you need it, for the approver."),
    },
    async run({ action, path: given, access, reason }, { permissions }) {
      if (action === "list")
        return `Allowed: ${formatDirectories(permissions.directories)}\nGranted to you: ${formatDirectories(permissions.grants)}`;
      if (given === undefined) throw new Failure("invalid", `To ${action} a directory, give its path.`);
      if (action === "grant") {
        const { path, isNew } = await permissions.grant(given, access, reason);
        return `You ${isNew ? "now" : "already"} have ${access} access to ${path}.`;
      }
      const path = await permissions.resolvePath(given);
      if (permissions.revoke(path)) return `The grant of ${path} is revoked.`;
      throw new Failure(
        "invalid",
        `You hold no grant of ${path}. Yours: ${formatDirectories(permissions.grants)}`,
      );
    },
  });
}
