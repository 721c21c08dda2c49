import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import { AnyObject, relayJson } from "../../inbound/http/json.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply, noContent } from "../../inbound/http/routes.ts";
import type { ServerRoutesDeps } from "./server-routes.ts";

const params = z.object({ name: z.string().min(1) });

const HeldToolSchema = z
  .object({
    id: z.string().describe("Of this very definition, so that accepting it cannot accept a later one."),
    name: z.string(),
    before: AnyObject.optional().describe("What was last accepted. A new tool has none."),
    after: AnyObject,
  })
  .openapi("HeldTool");

const listHeld = apiRoute("get", "/servers/{name}/held", {
  summary: "Show the tools that pin_definitions holds",
  scope: "admin",
  request: { params },
  responses: jsonReply(200, z.object({ held: z.array(HeldToolSchema) }), "The tools"),
});

const acceptHeld = apiRoute("post", "/servers/{name}/accept", {
  summary: "Accept held definitions: all of these, or none",
  scope: "admin",
  request: { params, body: jsonBody(z.strictObject({ ids: z.array(z.string().max(64)).min(1).max(1000) })) },
  responses: noContent("They are served"),
});

export function heldToolRoutes({ servers, acceptedDefinitions, audit }: ServerRoutesDeps) {
  function configOf(name: string): ServerConfig {
    const { entry, error } = servers.get(name);
    if (entry.config) return entry.config;
    throw new Failure("conflict", `Server "${name}" is invalid: ${error}`);
  }

  return createRoutes()
    .openapi(listHeld, async (c) =>
      relayJson(c, { held: await acceptedDefinitions.heldOf(configOf(c.req.valid("param").name)) }),
    )
    .openapi(acceptHeld, async (c) => {
      const [{ name }, { ids }] = [c.req.valid("param"), c.req.valid("json")];
      const tools = (await acceptedDefinitions.heldOf(configOf(name)))
        .filter(({ id }) => ids.includes(id))
        .map((tool) => tool.name);
      await acceptedDefinitions.accept(configOf(name), ids);
      await audit.recordChange(c.var.principal, "server.accept", name, { tools, ids });
      await servers.reloadAccepted(name);
      return c.body(null, 204);
    });
}
