import { createRoute, z } from "@hono/zod-openapi";
import { ISOLATIONS, maskDefinition, shellWord } from "@toolyard/config";
import { isAdmin, type Principal } from "../access/principal.ts";
import type { Parts } from "../parts.ts";
import type { Definitions } from "../servers/definitions.ts";
import { SERVER_STATES, type Server } from "../servers/server.ts";
import type { View } from "../servers/view.ts";
import { createRoutes, needs } from "./context.ts";
import { AnyObject, bodyOf, jsonOf } from "./json.ts";
import { problems } from "./problems.ts";

const Status = z
  .object({
    name: z.string(),
    state: z.enum(SERVER_STATES),
    error: z.string().optional().describe("Why it cannot be used."),
    warnings: z.array(z.string()),
    description: z.string().optional(),
    transport: z.enum(["stdio", "http", "sse"]).optional(),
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
  })
  .openapi("Server");

export type ServerStatus = z.infer<typeof Status>;

const Name = z.object({ name: z.string().min(1) });
const Definition = AnyObject.describe("An entry as it is written in mcp.json.");
const oneServer = { 200: jsonOf(Status, "The server"), ...problems };

const listServers = createRoute({
  method: "get",
  path: "/servers",
  summary: "List the servers and their states",
  middleware: needs("call"),
  responses: { 200: jsonOf(z.object({ servers: z.array(Status) }), "The servers, in order"), ...problems },
});

const getServer = createRoute({
  method: "get",
  path: "/servers/{name}",
  summary: "Show a server",
  middleware: needs("call"),
  request: { params: Name },
  responses: oneServer,
});

const addServer = createRoute({
  method: "post",
  path: "/servers",
  summary: "Add a server",
  middleware: needs("admin"),
  request: {
    body: bodyOf(z.strictObject({ ...Name.shape, definition: Definition }), "The server"),
  },
  responses: { 201: jsonOf(Status, "The new server"), ...problems },
});

const putServer = createRoute({
  method: "put",
  path: "/servers/{name}",
  summary: "Add or replace a server; values that are still masked are kept",
  middleware: needs("admin"),
  request: {
    params: Name,
    body: bodyOf(z.strictObject({ definition: Definition }), "The server"),
  },
  responses: oneServer,
});

const removeServer = createRoute({
  method: "delete",
  path: "/servers/{name}",
  summary: "Remove a server",
  middleware: needs("admin"),
  request: { params: Name },
  responses: { 204: { description: "It is removed" }, ...problems },
});

const refreshServer = createRoute({
  method: "post",
  path: "/servers/{name}/refresh",
  summary: "Contact a server and read its lists now",
  middleware: needs("admin"),
  request: { params: Name },
  responses: oneServer,
});

export function serverRoutes(parts: Parts, { edits }: Definitions) {
  const { servers, views, definitionPins, audit } = parts;
  /** An admin manages every server, whatever their profile lets them call. */
  const viewFor = (principal: Principal): Promise<View> =>
    views.open(isAdmin(principal) ? { ...principal, profiles: [] } : principal);

  async function show(name: string, principal: Principal, warnings?: string[]): Promise<ServerStatus> {
    const view = await viewFor(principal);
    return { ...statusOf(parts, view.get(name), view, principal), ...(warnings && { warnings }) };
  }

  return createRoutes()
    .openapi(listServers, async (c) => {
      const view = await viewFor(c.var.principal);
      return c.json(
        { servers: view.servers.map((server) => statusOf(parts, server, view, c.var.principal)) },
        200,
      );
    })
    .openapi(getServer, async (c) => c.json(await show(c.req.valid("param").name, c.var.principal), 200))
    .openapi(addServer, async (c) => {
      const { name, definition } = c.req.valid("json");
      const warnings = await edits.add(name, definition);
      await audit.change(c.var.principal, "server.add", name, { definition: maskDefinition(definition) });
      return c.json(await show(name, c.var.principal, warnings), 201);
    })
    .openapi(putServer, async (c) => {
      const [{ name }, { definition }] = [c.req.valid("param"), c.req.valid("json")];
      const warnings = await edits.put(name, definition);
      await audit.change(c.var.principal, "server.set", name, { definition: maskDefinition(definition) });
      return c.json(await show(name, c.var.principal, warnings), 200);
    })
    .openapi(removeServer, async (c) => {
      const { name } = c.req.valid("param");
      const { config } = servers.find(name)?.entry ?? {};
      await edits.remove(name);
      if (config) await definitionPins.forget(config);
      await audit.change(c.var.principal, "server.remove", name);
      return c.body(null, 204);
    })
    .openapi(refreshServer, async (c) => {
      const { name } = c.req.valid("param");
      await (await viewFor(c.var.principal)).get(name).tracker?.refresh();
      return c.json(await show(name, c.var.principal), 200);
    });
}

export function statusOf(
  { servers, dispatcher }: Parts,
  server: Server,
  view: View,
  principal?: Principal,
): ServerStatus {
  const { name, state, error, entry, lock } = server;
  const listing = lock ? undefined : view.listingOf(server);
  return {
    name,
    state,
    error: lock === "sign-in needed" ? `${error} Run: toolyard mcp login ${shellWord(name)}` : error,
    // They name tools, which a profile may hide.
    warnings: view.profiles.length > 0 ? [] : servers.warningsOf(server),
    description: entry.config?.description,
    transport: entry.config?.transport,
    node: entry.config?.node,
    isolation: entry.config?.isolation,
    sandbox: entry.config?.transport === "stdio" ? dispatcher.sandboxOf(entry.config) : undefined,
    era: server.tracker?.offer?.era,
    tools: listing?.tools.length,
    held: (principal && isAdmin(principal) && server.held.length) || undefined,
    prompts: listing?.prompts.length,
    resources: listing?.resources.length,
    definition: principal && isAdmin(principal) ? maskDefinition(entry.definition) : undefined,
  };
}
