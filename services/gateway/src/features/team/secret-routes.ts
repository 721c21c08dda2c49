import { z } from "@hono/zod-openapi";
import type { Audit } from "../../core/identity/audit.ts";
import type { PersonalSecrets } from "../../core/identity/personal-secrets.ts";
import { isoTime } from "../../inbound/http/iso-time.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply, noContent } from "../../inbound/http/routes.ts";

export const MAX_SECRET_LENGTH = 16_384;

const params = z.object({
  name: z
    .string()
    .regex(/^[A-Za-z_]\w{0,127}$/, "must be up to 128 letters, digits and _, as in GITHUB_TOKEN"),
});

const listSecrets = apiRoute("get", "/secrets", {
  summary: "List the names of your secrets",
  scope: "call",
  responses: jsonReply(
    200,
    z.object({ secrets: z.array(z.object({ name: z.string(), setAt: z.iso.datetime() })) }),
    "No value is ever shown",
  ),
});

const setSecret = apiRoute("put", "/secrets/{name}", {
  summary: "Set your value for ${user:NAME}",
  scope: "call",
  request: { params, body: jsonBody(z.strictObject({ value: z.string().min(1).max(MAX_SECRET_LENGTH) })) },
  responses: noContent("It is set"),
});

const removeSecret = apiRoute("delete", "/secrets/{name}", {
  summary: "Remove one of your secrets",
  scope: "call",
  request: { params },
  responses: noContent("It is removed"),
});

export function secretRoutes(secrets: PersonalSecrets, audit: Audit) {
  return createRoutes()
    .openapi(listSecrets, async (c) => {
      const own = await secrets.of(c.var.principal.person);
      return c.json({ secrets: own.map(({ name, setAt }) => ({ name, setAt: isoTime(setAt) })) }, 200);
    })
    .openapi(setSecret, async (c) => {
      const { name } = c.req.valid("param");
      await secrets.set(c.var.principal.person, name, c.req.valid("json").value);
      await audit.recordChange(c.var.principal, "secret.set", name);
      return c.body(null, 204);
    })
    .openapi(removeSecret, async (c) => {
      const { name } = c.req.valid("param");
      await secrets.remove(c.var.principal.person, name);
      await audit.recordChange(c.var.principal, "secret.remove", name);
      return c.body(null, 204);
    });
}
