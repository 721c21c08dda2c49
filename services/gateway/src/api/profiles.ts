import { createRoute, z } from "@hono/zod-openapi";
import { PROFILE_NAME, profileSchema } from "@toolyard/config";
import type { Parts } from "../parts.ts";
import { createRoutes, needs } from "./context.ts";
import { bodyOf, jsonOf } from "./json.ts";
import { problems } from "./problems.ts";

const Shown = z
  .object({ name: z.string(), source: z.enum(["settings", "api"]), ...profileSchema.shape })
  .openapi("Profile");

const params = z.object({
  name: z.string().regex(PROFILE_NAME, "must be up to 64 letters, digits, _, . or -"),
});

const listProfiles = createRoute({
  method: "get",
  path: "/profiles",
  summary: "List the profiles",
  middleware: needs("admin"),
  responses: { 200: jsonOf(z.object({ profiles: z.array(Shown) }), "The profiles"), ...problems },
});

const putProfile = createRoute({
  method: "put",
  path: "/profiles/{name}",
  summary: "Add or replace a profile",
  middleware: needs("admin"),
  request: { params, body: bodyOf(profileSchema) },
  responses: { 200: jsonOf(Shown, "The profile"), ...problems },
});

const removeProfile = createRoute({
  method: "delete",
  path: "/profiles/{name}",
  summary: "Remove a profile; whoever is bound to it then sees nothing",
  middleware: needs("admin"),
  request: { params },
  responses: { 204: { description: "It is removed" }, ...problems },
});

export function profileRoutes({ team: { profiles }, reviews, audit }: Parts) {
  return createRoutes()
    .openapi(listProfiles, async (c) => c.json({ profiles: await profiles.all() }, 200))
    .openapi(putProfile, async (c) => {
      const [{ name }, rules] = [c.req.valid("param"), c.req.valid("json")];
      await reviews.check(name, rules);
      const profile = await profiles.put(name, rules);
      await audit.change(c.var.principal, "profile.set", name, rules);
      return c.json(profile, 200);
    })
    .openapi(removeProfile, async (c) => {
      const { name } = c.req.valid("param");
      await profiles.remove(name);
      await audit.change(c.var.principal, "profile.remove", name);
      return c.body(null, 204);
    });
}
