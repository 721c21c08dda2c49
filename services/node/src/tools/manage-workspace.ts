import { Failure } from "@toolyard/base";
import type { Directory } from "@toolyard/guardian";
import { z } from "zod";
import { defineTool, pathText, type Tool } from "./tool.ts";

export function manageWorkspaceTool(): Tool {
  return defineTool({
    name: "manage_workspace",
    description:
      "List the directories that the file tools may use, ask for another, or give one up. A grant needs approval, belongs to your session (or, with none, to your token), lasts until the node stops, and never allows a shell command.",
    effect: "adds",
    takesPaths: true,
    input: {
      action: z.enum(["grant", "list", "revoke"]),
      path: pathText.optional().describe("The directory to grant or revoke."),
      access: z.enum(["read", "write"]).default("read").describe("Write implies read."),
      reason: z.string().max(1000).optional().describe("Why you need it, for the approver."),
    },
    async run({ action, path: given, access, reason }, { permit }) {
      if (action === "list")
        return `Allowed: ${listOf(permit.directories)}\nGranted to you: ${listOf(permit.grants)}`;
      if (given === undefined) throw new Failure("invalid", `To ${action} a directory, give its path.`);
      if (action === "grant") {
        const { path, isNew } = await permit.grant(given, access, reason);
        return `You ${isNew ? "now" : "already"} have ${access} access to ${path}.`;
      }
      const path = await permit.locate(given);
      if (permit.revoke(path)) return `The grant of ${path} is revoked.`;
      throw new Failure("invalid", `You hold no grant of ${path}. Yours: ${listOf(permit.grants)}`);
    },
  });
}

export function listOf(directories: Directory[]): string {
  return directories.map(({ path, access }) => `${path} (${access})`).join(", ") || "none";
}
