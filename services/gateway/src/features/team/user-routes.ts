import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Audit } from "../../core/identity/audit.ts";
import { actsAsPerson, latestExpiryFrom, type Principal, SCOPES } from "../../core/identity/principal.ts";
import type { Profiles } from "../../core/identity/profiles.ts";
import type { Confirmations } from "../../core/identity/provider-confirmations.ts";
import {
  foldName,
  MAX_PROFILES_EACH,
  profileField,
  ROLES,
  USER_NAME,
  type User,
  type Users,
} from "../../core/identity/users.ts";
import { isoTime } from "../../inbound/http/iso-time.ts";
import {
  apiRoute,
  createRoutes,
  jsonBody,
  jsonReply,
  NextPage,
  noContent,
  PageQuery,
} from "../../inbound/http/routes.ts";

export const UserName = z
  .string()
  .regex(USER_NAME, "must be up to 128 letters, digits, _, ., @, + or -")
  // The generator would put the expression's flags into the pattern.
  .openapi({ pattern: USER_NAME.source });

const Role = z.enum(ROLES);
const ProfileNames = z
  .union(
    [z.string(), z.array(z.string()).max(MAX_PROFILES_EACH)],
    `must be a name, or a list of at most ${MAX_PROFILES_EACH}`,
  )
  .describe(
    "One profile's name, or a list of several. With none, an admin may use everything and a member nothing.",
  );
const params = z.object({ name: z.string() });

const UserSchema = z
  .object({
    name: z.string(),
    role: Role,
    profile: ProfileNames.optional(),
    source: z.enum(["api", "oidc"]),
    disabled: z.boolean().optional(),
    shutOut: z
      .enum(["deactivated", "not admitted", "unconfirmed"])
      .optional()
      .describe(
        "Why the identity provider keeps them out: by SCIM, by their groups, or by not confirming them.",
      ),
    confirmedAt: z.iso.datetime().optional().describe("When the identity provider last confirmed them."),
    createdAt: z.iso.datetime(),
  })
  .openapi("User");

const showMe = apiRoute("get", "/me", {
  summary: "Show who you are, and what you may do",
  responses: jsonReply(
    200,
    z.object({
      name: z.string(),
      scopes: z.array(z.enum(SCOPES)),
      profiles: z.array(z.string()),
      latestExpiry: z.iso
        .datetime()
        .optional()
        .describe("No token that you make can expire later than this."),
    }),
    "You",
  ),
});

const listUsers = apiRoute("get", "/users", {
  summary: "List the users",
  scope: "admin",
  request: {
    query: PageQuery.extend({
      q: z.string().max(200).optional().describe("A part of the name, in any case."),
      profile: z.string().optional().describe("Lists only those who have this profile."),
    }),
  },
  responses: jsonReply(
    200,
    z.object({ users: z.array(UserSchema), next: NextPage }),
    "The users, oldest first",
  ),
});

const addUser = apiRoute("post", "/users", {
  summary: "Add a user; a member with no profile gets the one named default",
  scope: "admin",
  request: {
    body: jsonBody(
      z.strictObject({ name: UserName, role: Role.default("member"), profile: ProfileNames.optional() }),
    ),
  },
  responses: jsonReply(201, UserSchema, "The user"),
});

const changeUser = apiRoute("patch", "/users/{name}", {
  summary: "Change a user's role or profiles; null unbinds the profiles",
  scope: "admin",
  request: {
    params,
    body: jsonBody(z.strictObject({ role: Role.optional(), profile: ProfileNames.nullish() })),
  },
  responses: jsonReply(200, UserSchema, "The user"),
});

const disableUser = apiRoute("post", "/users/{name}/disable", {
  summary: "Stop a user's tokens and sign-ins from working, and end their jobs and connections",
  scope: "admin",
  request: { params },
  responses: noContent("They are disabled, and keep what they own"),
});

const enableUser = apiRoute("post", "/users/{name}/enable", {
  summary: "Let a disabled user in again",
  scope: "admin",
  request: { params },
  responses: noContent("Their tokens work again"),
});

const removeUser = apiRoute("delete", "/users/{name}", {
  summary: "Remove a user, with their tokens, secrets, grants, folders and nodes, and end their jobs",
  scope: "admin",
  request: { params },
  responses: noContent("They are removed"),
});

export interface UserRoutesDeps {
  users: Users;
  profiles: Profiles;
  confirmations: Confirmations;
  audit: Audit;
}

export function userRoutes({ users, profiles, confirmations, audit }: UserRoutesDeps) {
  function show(user: User): z.infer<typeof UserSchema> {
    const { name, role, source, isDisabled, createdAt, provider } = user;
    const times = { confirmedAt: isoTime(provider?.confirmedAt || undefined), createdAt: isoTime(createdAt) };
    return {
      name,
      role,
      profile: profileField(user),
      source,
      disabled: isDisabled,
      shutOut: shutOutOf(user),
      ...times,
    };
  }

  function shutOutOf(user: User): z.infer<typeof UserSchema>["shutOut"] {
    if (user.isDeactivated) return "deactivated";
    if (user.provider?.refusal) return "not admitted";
    return confirmations.isOverdue(user) ? "unconfirmed" : undefined;
  }

  async function requireAnotherAdmin(user: User, by: Principal): Promise<void> {
    if (user.id !== by.id) return;
    for await (const other of users.stored.find("admins", ""))
      if (other.id !== user.id && !other.isDisabled && !shutOutOf(other)) return;
    throw new Failure(
      "conflict",
      "You are the last admin. Make someone else an admin first, or do this with the start-up admin token.",
    );
  }

  async function existing(asked: z.infer<typeof ProfileNames> | null | undefined): Promise<string[]> {
    const names = [...new Set([asked ?? []].flat())];
    for (const name of names) await profiles.get(name);
    return names;
  }

  return createRoutes()
    .openapi(showMe, (c) => {
      const { principal } = c.var;
      const names = [...new Set(principal.profiles.flatMap(({ name }) => name || []))];
      const latestExpiry = actsAsPerson(principal) ? isoTime(latestExpiryFrom(principal)) : undefined;
      return c.json(
        { name: principal.name, scopes: [...principal.scopes], profiles: names, latestExpiry },
        200,
      );
    })
    .openapi(listUsers, async (c) => {
      const { q = "", profile, ...paging } = c.req.valid("query");
      const where = (user: User): boolean =>
        foldName(user.name).includes(foldName(q)) && (!profile || user.profiles.includes(profile));
      const { items, next } = await users.page(q || profile ? { ...paging, where } : paging);
      return c.json({ users: items.map(show), next }, 200);
    })
    .openapi(addUser, async (c) => {
      const { name, role, profile } = c.req.valid("json");
      const asked = profile ?? (role === "member" ? await profiles.nameOrDefault(undefined) : undefined);
      const user = await users.add(name, { role, profiles: await existing(asked) });
      await audit.recordChange(c.var.principal, "user.add", name, { role, profile: profileField(user) });
      return c.json(show(user), 201);
    })
    .openapi(changeUser, async (c) => {
      const user = await users.getByName(c.req.valid("param").name);
      if (user.source === "oidc") {
        throw new Failure(
          "conflict",
          `The role and profile of "${user.name}" come from their groups at the identity provider.`,
        );
      }
      const { role, profile } = c.req.valid("json");
      if (role === "member") await requireAnotherAdmin(user, c.var.principal);
      const changes = {
        ...(role && { role }),
        ...(profile !== undefined && { profiles: await existing(profile) }),
      };
      await users.update(user, changes);
      await audit.recordChange(c.var.principal, "user.change", user.name, { role, profile });
      return c.json(show({ ...user, ...changes }), 200);
    })
    .openapi(disableUser, async (c) => {
      const user = await users.getByName(c.req.valid("param").name);
      if (user.id === c.var.principal.id) throw new Failure("conflict", "You cannot disable yourself.");
      await users.disable(user, c.var.principal);
      await audit.recordChange(c.var.principal, "user.disable", user.name);
      return c.body(null, 204);
    })
    .openapi(enableUser, async (c) => {
      const user = await users.getByName(c.req.valid("param").name);
      await users.update(user, { isDisabled: undefined });
      await audit.recordChange(c.var.principal, "user.enable", user.name);
      return c.body(null, 204);
    })
    .openapi(removeUser, async (c) => {
      const user = await users.getByName(c.req.valid("param").name);
      await requireAnotherAdmin(user, c.var.principal);
      await users.remove(user, c.var.principal);
      await audit.recordChange(c.var.principal, "user.remove", user.name);
      return c.body(null, 204);
    });
}
