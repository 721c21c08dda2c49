import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import { findTool } from "../../core/calls/find-named.ts";
import type { Audit } from "../../core/identity/audit.ts";
import { isAdmin, type Principal, requireScope } from "../../core/identity/principal.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { viewOf } from "../../inbound/http/context.ts";
import { apiRoute, createRoutes, jsonReply, noContent } from "../../inbound/http/routes.ts";
import type { Audience, PinnedTools } from "./pinned-tools.ts";

const AudienceSchema = z.enum(["me", "everyone"]);

const PinSchema = z
  .object({ name: z.string(), server: z.string(), originalName: z.string(), for: AudienceSchema })
  .openapi("Pin");

const onePin = {
  params: z.object({ name: z.string() }),
  query: z.object({ for: AudienceSchema.default("me").describe("Only an admin may say everyone.") }),
};

const listPins = apiRoute("get", "/pins", {
  summary: "List the tools that are pinned for you",
  scope: "call",
  responses: jsonReply(200, z.object({ pins: z.array(PinSchema) }), "The pins"),
});

const putPin = apiRoute("put", "/pins/{name}", {
  summary: "Keep a tool in the list when the others are deferred",
  scope: "call",
  request: onePin,
  responses: jsonReply(200, PinSchema, "The pin"),
});

const deletePin = apiRoute("delete", "/pins/{name}", {
  summary: "Unpin a tool",
  scope: "call",
  request: onePin,
  responses: noContent("It is unpinned"),
});

export function pinRoutes(pins: PinnedTools, views: Views, audit: Audit) {
  /** A pin whose tool is gone is shown only to whoever could remove it. */
  async function shown(principal: Principal, audience: Audience): Promise<z.infer<typeof PinSchema>[]> {
    const { catalog } = await views.open(principal);
    const mayRemove = audience === "me" || isAdmin(principal);
    return (await pins.read(principal, audience)).flatMap((pin) => {
      const tool = catalog.toolOf(pin.server, pin.originalName);
      return tool || mayRemove ? { ...pin, name: tool?.name ?? pin.name, for: audience } : [];
    });
  }

  return createRoutes()
    .openapi(listPins, async (c) => {
      const forEveryone = await shown(c.var.principal, "everyone");
      return c.json({ pins: [...forEveryone, ...(await shown(c.var.principal, "me"))] }, 200);
    })
    .openapi(putPin, async (c) => {
      const audience = allowed(c.var.principal, c.req.valid("query").for);
      const view = await viewOf(c, views);
      const { name, server, definition } = await findTool(view, c.req.valid("param").name, c.req.raw.signal);
      const pin = { name, server: server.name, originalName: definition.name };
      await pins.add(c.var.principal, audience, pin);
      if (audience === "everyone") await audit.recordChange(c.var.principal, "pin.add", pin.name);
      return c.json({ ...pin, for: audience }, 200);
    })
    .openapi(deletePin, async (c) => {
      const audience = allowed(c.var.principal, c.req.valid("query").for);
      const { name } = c.req.valid("param");
      const pin = (await shown(c.var.principal, audience)).find((candidate) => candidate.name === name);
      const whom = audience === "me" ? "you" : audience;
      if (!pin) throw new Failure("not_found", `"${name}" is not pinned for ${whom}.`);
      await pins.remove(c.var.principal, audience, pin);
      if (audience === "everyone") await audit.recordChange(c.var.principal, "pin.remove", pin.name);
      return c.body(null, 204);
    });
}

function allowed(principal: Principal, audience: Audience): Audience {
  if (audience === "everyone") requireScope(principal, "admin");
  return audience;
}
