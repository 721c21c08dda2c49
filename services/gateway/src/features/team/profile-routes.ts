import { z } from "@hono/zod-openapi";
import { PROFILE_NAME, profileSchema } from "@toolyard/config";
import type { Audit } from "../../core/identity/audit.ts";
import type { Profile, Profiles } from "../../core/identity/profiles.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { versionOf } from "../../core/versions.ts";
import { etagHeader, preconditionHeaders, preconditionOf } from "../../inbound/http/preconditions.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply, noContent } from "../../inbound/http/routes.ts";
import { createUnmatchedFinder, UnmatchedRule } from "./unmatched-rules.ts";

const ProfileSchema = z
  .object({
    name: z.string(),
    source: z.enum(["settings", "api"]),
    ...profileSchema.shape,
    version: z.string().describe("Its ETag, without the quotes."),
    unmatched: z
      .array(UnmatchedRule)
      .describe("Its patterns that match no server, tool or prompt at present."),
  })
  .openapi("Profile");

const params = z.object({
  name: z.string().regex(PROFILE_NAME, "must be up to 64 letters, digits, _, . or -"),
});

const listProfiles = apiRoute("get", "/profiles", {
  summary: "List the profiles",
  scope: "admin",
  responses: jsonReply(200, z.object({ profiles: z.array(ProfileSchema) }), "The profiles"),
});

const getProfile = apiRoute("get", "/profiles/{name}", {
  summary: "Show a profile",
  scope: "admin",
  request: { params },
  responses: jsonReply(200, ProfileSchema, "The profile"),
});

const putProfile = apiRoute("put", "/profiles/{name}", {
  summary: "Add or replace a profile",
  scope: "admin",
  parameters: preconditionHeaders,
  request: { params, body: jsonBody(profileSchema) },
  responses: jsonReply(200, ProfileSchema, "The profile"),
});

const removeProfile = apiRoute("delete", "/profiles/{name}", {
  summary: "Remove a profile; whoever is bound to it then sees nothing",
  scope: "admin",
  parameters: preconditionHeaders,
  request: { params },
  responses: noContent("It is removed"),
});

export function profileRoutes(profiles: Profiles, servers: Servers, audit: Audit) {
  const unmatchedIn = createUnmatchedFinder(servers);
  async function show(profile: Profile): Promise<z.infer<typeof ProfileSchema>> {
    return { ...profile, version: versionOf(profile), unmatched: await unmatchedIn(profile) };
  }

  return createRoutes()
    .openapi(listProfiles, async (c) => {
      const shown = [];
      for (const profile of await profiles.all()) shown.push(await show(profile));
      return c.json({ profiles: shown }, 200);
    })
    .openapi(getProfile, async (c) => {
      const shown = await show(await profiles.get(c.req.valid("param").name));
      return c.json(shown, 200, etagHeader(shown.version));
    })
    .openapi(putProfile, async (c) => {
      const [{ name }, rules] = [c.req.valid("param"), c.req.valid("json")];
      const profile = await profiles.put(name, rules, preconditionOf(c.req, `Profile "${name}"`));
      await audit.recordChange(c.var.principal, "profile.set", name, rules);
      const shown = await show(profile);
      return c.json(shown, 200, etagHeader(shown.version));
    })
    .openapi(removeProfile, async (c) => {
      const { name } = c.req.valid("param");
      await profiles.remove(name, preconditionOf(c.req, `Profile "${name}"`));
      await audit.recordChange(c.var.principal, "profile.remove", name);
      return c.body(null, 204);
    });
}
