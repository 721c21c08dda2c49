import { z } from "@hono/zod-openapi";
import { PROFILE_NAME, profileSchema } from "@toolyard/config";
import type { Audit } from "../../core/identity/audit.ts";
import type { Profiles } from "../../core/identity/profiles.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply, noContent } from "../../inbound/http/routes.ts";

const ProfileSchema = z
  .object({ name: z.string(), source: z.enum(["settings", "api"]), ...profileSchema.shape })
  .openapi("Profile");

const params = z.object({
  name: z.string().regex(PROFILE_NAME, "must be up to 64 letters, digits, _, . or -"),
});

const listProfiles = apiRoute("get", "/profiles", {
  summary: "List the profiles",
  scope: "admin",
  responses: jsonReply(200, z.object({ profiles: z.array(ProfileSchema) }), "The profiles"),
});

const putProfile = apiRoute("put", "/profiles/{name}", {
  summary: "Add or replace a profile",
  scope: "admin",
  request: { params, body: jsonBody(profileSchema) },
  responses: jsonReply(200, ProfileSchema, "The profile"),
});

const removeProfile = apiRoute("delete", "/profiles/{name}", {
  summary: "Remove a profile; whoever is bound to it then sees nothing",
  scope: "admin",
  request: { params },
  responses: noContent("It is removed"),
});

export function profileRoutes(profiles: Profiles, audit: Audit) {
  return createRoutes()
    .openapi(listProfiles, async (c) => c.json({ profiles: await profiles.all() }, 200))
    .openapi(putProfile, async (c) => {
      const [{ name }, rules] = [c.req.valid("param"), c.req.valid("json")];
      const profile = await profiles.put(name, rules);
      await audit.recordChange(c.var.principal, "profile.set", name, rules);
      return c.json(profile, 200);
    })
    .openapi(removeProfile, async (c) => {
      const { name } = c.req.valid("param");
      await profiles.remove(name);
      await audit.recordChange(c.var.principal, "profile.remove", name);
      return c.body(null, 204);
    });
}
