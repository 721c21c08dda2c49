import { z } from "@hono/zod-openapi";
import { maskDefinition, unmarkEntry } from "@toolyard/config";
import type { Audit } from "../../core/identity/audit.ts";
import { isAdmin, type Principal } from "../../core/identity/principal.ts";
import type { ServerEditor } from "../../core/servers/loading/server-editor.ts";
import type { AcceptedDefinitions } from "../../core/servers/state/accepted-definitions.ts";
import type { View } from "../../core/servers/views/view.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { AnyObject } from "../../inbound/http/json.ts";
import { etagHeader, preconditionHeaders, preconditionOf } from "../../inbound/http/preconditions.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply, noContent } from "../../inbound/http/routes.ts";
import { ServerStatus, type ServerStatusDeps, serverStatusOf } from "../../inbound/schemas/server-status.ts";

const Name = z.object({ name: z.string().min(1) });
const Definition = AnyObject.describe("An entry as it is written in mcp.json.");
const oneServer = jsonReply(200, ServerStatus, "The server");

const listServers = apiRoute("get", "/servers", {
  summary: "List the servers and their states",
  scope: "call",
  responses: jsonReply(200, z.object({ servers: z.array(ServerStatus) }), "The servers, in order"),
});

const getServer = apiRoute("get", "/servers/{name}", {
  summary: "Show a server",
  scope: "call",
  request: { params: Name },
  responses: oneServer,
});

const addServer = apiRoute("post", "/servers", {
  summary: "Add a server",
  scope: "admin",
  request: { body: jsonBody(z.strictObject({ ...Name.shape, definition: Definition }), "The server") },
  responses: jsonReply(201, ServerStatus, "The new server"),
});

const putServer = apiRoute("put", "/servers/{name}", {
  summary: "Add or replace a server; values that are still masked are kept",
  scope: "admin",
  parameters: preconditionHeaders,
  request: { params: Name, body: jsonBody(z.strictObject({ definition: Definition }), "The server") },
  responses: oneServer,
});

const removeServer = apiRoute("delete", "/servers/{name}", {
  summary: "Remove a server, and everyone's sign-ins to it",
  scope: "admin",
  parameters: preconditionHeaders,
  request: { params: Name },
  responses: noContent("It is removed"),
});

const refreshServer = apiRoute("post", "/servers/{name}/refresh", {
  summary: "Contact a server and read its lists now",
  scope: "admin",
  request: { params: Name },
  responses: oneServer,
});

export interface ServerRoutesDeps extends ServerStatusDeps {
  views: Views;
  editor: ServerEditor;
  acceptedDefinitions: AcceptedDefinitions;
  audit: Audit;
}

export function serverRoutes(deps: ServerRoutesDeps) {
  const { servers, views, editor, acceptedDefinitions, audit } = deps;
  /** An admin manages every server, whatever their profile lets them call. */
  const viewFor = (principal: Principal): Promise<View> =>
    views.open(isAdmin(principal) ? { ...principal, profiles: [] } : principal);

  async function show(name: string, principal: Principal, warnings?: string[]): Promise<ServerStatus> {
    const view = await viewFor(principal);
    return { ...serverStatusOf(deps, view.get(name), view, principal), ...(warnings && { warnings }) };
  }

  return createRoutes()
    .openapi(listServers, async (c) => {
      const view = await viewFor(c.var.principal);
      const statuses = view.servers.map((server) => serverStatusOf(deps, server, view, c.var.principal));
      return c.json({ servers: statuses }, 200);
    })
    .openapi(getServer, async (c) => {
      const status = await show(c.req.valid("param").name, c.var.principal);
      return c.json(status, 200, etagHeader(status.version));
    })
    .openapi(addServer, async (c) => {
      const { name } = c.req.valid("json");
      const definition = unmarkEntry(c.req.valid("json").definition);
      const warnings = await editor.add(name, definition);
      await audit.recordChange(c.var.principal, "server.add", name, {
        definition: maskDefinition(definition),
      });
      const status = await show(name, c.var.principal, warnings);
      return c.json(status, 201, etagHeader(status.version));
    })
    .openapi(putServer, async (c) => {
      const { name } = c.req.valid("param");
      const definition = unmarkEntry(c.req.valid("json").definition);
      const warnings = await editor.put(name, definition, preconditionOf(c.req, `Server "${name}"`));
      await audit.recordChange(c.var.principal, "server.set", name, {
        definition: maskDefinition(definition),
      });
      const status = await show(name, c.var.principal, warnings);
      return c.json(status, 200, etagHeader(status.version));
    })
    .openapi(removeServer, async (c) => {
      const { name } = c.req.valid("param");
      const { config } = servers.find(name)?.entry ?? {};
      await editor.remove(name, preconditionOf(c.req, `Server "${name}"`), c.var.principal);
      if (config) await acceptedDefinitions.forget(config);
      await audit.recordChange(c.var.principal, "server.remove", name);
      return c.body(null, 204);
    })
    .openapi(refreshServer, async (c) => {
      const { name } = c.req.valid("param");
      await (await viewFor(c.var.principal)).get(name).tracker?.refresh();
      return c.json(await show(name, c.var.principal), 200);
    });
}
