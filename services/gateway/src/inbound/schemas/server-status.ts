import { z } from "@hono/zod-openapi";
import { ISOLATIONS, maskDefinition, shellWord } from "@toolyard/config";
import type { Dispatcher } from "@toolyard/dispatch";
import { isAdmin, type Principal } from "../../core/identity/principal.ts";
import { SERVER_STATES, type Server } from "../../core/servers/state/server.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { setSecretsCommand } from "../../core/servers/state/sign-in-needed.ts";
import type { View } from "../../core/servers/views/view.ts";
import { versionOf } from "../../core/versions.ts";

export const ServerStatus = z
  .object({
    name: z.string(),
    state: z.enum(SERVER_STATES),
    error: z.string().optional().describe("Why it cannot be used."),
    warnings: z.array(z.string()),
    missingSecrets: z.array(z.string()).optional().describe("The secrets that you have yet to set for it."),
    description: z.string().optional(),
    transport: z
      .enum(["stdio", "http", "sse", "openapi", "local"])
      .optional()
      .describe("It is local for the saved scripts."),
    node: z.enum(["direct", "reverse"]).optional().describe("Present if it is a node."),
    isolation: z.enum(ISOLATIONS).optional(),
    sandbox: z.enum(["on", "off", "unavailable"]).optional().describe("Present for a stdio server."),
    era: z.enum(["legacy", "modern"]).optional(),
    tools: z.number().optional().describe("How many it had when it was last reached."),
    held: z.number().optional().describe("For admins: how many tools pin_definitions holds."),
    prompts: z.number().optional(),
    resources: z.number().optional(),
    definition: z
      .unknown()
      .optional()
      .describe("Its entry in mcp.json, with secrets masked. For admins only."),
    version: z.string().optional().describe("The definition's ETag, without its quotes. For admins only."),
  })
  .openapi("Server");

export type ServerStatus = z.infer<typeof ServerStatus>;

export interface ServerStatusDeps {
  servers: Servers;
  dispatcher: Dispatcher;
}

export function serverStatusOf(
  { servers, dispatcher }: ServerStatusDeps,
  server: Server,
  view: View,
  principal?: Principal,
): ServerStatus {
  const { name, state, error, entry, credentialNeed } = server;
  const listing = credentialNeed ? undefined : view.listingOf(server);
  const isForAdmin = principal !== undefined && isAdmin(principal);
  return {
    name,
    state,
    error: credentialNeed ? `${error} Run: ${commandFor(server)}` : error,
    // Warnings name tools, which a profile may hide.
    warnings: view.profiles.length > 0 ? [] : servers.warningsOf(server),
    missingSecrets: server.missingSecrets.length > 0 ? server.missingSecrets : undefined,
    description: entry.config?.description,
    transport: entry.config?.transport,
    node: entry.config?.node,
    isolation: entry.manifest ? undefined : entry.config?.isolation,
    sandbox: entry.config?.transport === "stdio" ? dispatcher.sandboxOf(entry.config) : undefined,
    era: server.tracker?.manifest?.era,
    tools: listing?.tools.length,
    held: (isForAdmin && server.heldTools.length) || undefined,
    prompts: listing?.prompts.length,
    resources: listing?.resources.length,
    definition: isForAdmin ? maskDefinition(entry.definition) : undefined,
    version: isForAdmin ? versionOf(entry.definition ?? null) : undefined,
  };
}

function commandFor({ name, missingSecrets }: Server): string {
  return missingSecrets.length > 0
    ? setSecretsCommand(missingSecrets)
    : `toolyard mcp login ${shellWord(name)}`;
}
