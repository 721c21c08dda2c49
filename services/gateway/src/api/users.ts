import { createRoute, z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import { SCOPES } from "../access/principal.ts";
import { ROLES, USER_NAME, type User } from "../access/users.ts";
import type { Hub } from "../nodes/hub.ts";
import type { Parts } from "../parts.ts";
import { createRoutes, needs } from "./context.ts";
import { bodyOf, jsonOf } from "./json.ts";
import { problems } from "./problems.ts";

export const UserName = z.string().regex(USER_NAME, "must be up to 128 letters, digits, _, ., @, + or -");

const Role = z.enum(ROLES);
const params = z.object({ name: z.string() });

const Shown = z
  .object({
    name: z.string(),
    role: Role,
    profile: z.string().optional().describe("With none, an admin may use everything and a member nothing."),
    source: z.enum(["api", "oidc"]),
    createdAt: z.iso.datetime(),
  })
  .openapi("User");

const showMe = createRoute({
  method: "get",
  path: "/me",
  summary: "Show who you are, and what you may do",
  responses: {
    200: jsonOf(
      z.object({ name: z.string(), scopes: z.array(z.enum(SCOPES)), profiles: z.array(z.string()) }),
      "You",
    ),
    ...problems,
  },
});

const listUsers = createRoute({
  method: "get",
  path: "/users",
  summary: "List the users",
  middleware: needs("admin"),
  responses: { 200: jsonOf(z.object({ users: z.array(Shown) }), "The users"), ...problems },
});

const addUser = createRoute({
  method: "post",
  path: "/users",
  summary: "Add a user; a member with no profile gets the one named default",
  middleware: needs("admin"),
  request: {
    body: bodyOf(
      z.strictObject({ name: UserName, role: Role.default("member"), profile: z.string().optional() }),
    ),
  },
  responses: { 201: jsonOf(Shown, "The user"), ...problems },
});

const changeUser = createRoute({
  method: "patch",
  path: "/users/{name}",
  summary: "Change a user's role or profile; null unbinds the profile",
  middleware: needs("admin"),
  request: { params, body: bodyOf(z.strictObject({ role: Role.optional(), profile: z.string().nullish() })) },
  responses: { 200: jsonOf(Shown, "The user"), ...problems },
});

const removeUser = createRoute({
  method: "delete",
  path: "/users/{name}",
  summary: "Remove a user, with their tokens, secrets, grants and nodes",
  middleware: needs("admin"),
  request: { params },
  responses: { 204: { description: "They are removed" }, ...problems },
});

export function userRoutes({ team, audit }: Parts, hub: Hub) {
  const { users, tokens, profiles, secrets, grants } = team;
  return createRoutes()
    .openapi(showMe, (c) => {
      const { name, scopes, profiles: bound } = c.var.principal;
      return c.json(
        { name, scopes: [...scopes], profiles: bound.flatMap((profile) => profile.name || []) },
        200,
      );
    })
    .openapi(listUsers, async (c) => c.json({ users: (await users.all()).map(show) }, 200))
    .openapi(addUser, async (c) => {
      const { name, role, profile } = c.req.valid("json");
      const isUnbound = role === "admin" && profile === undefined;
      const standing = { role, profile: isUnbound ? undefined : await profiles.choose(profile) };
      const user = await users.add(name, standing);
      await audit.change(c.var.principal, "user.add", name, standing);
      return c.json(show(user), 201);
    })
    .openapi(changeUser, async (c) => {
      const user = await users.named(c.req.valid("param").name);
      if (user.source === "oidc") {
        throw new Failure(
          "conflict",
          `The role and profile of "${user.name}" come from their groups at the identity provider.`,
        );
      }
      const { role, profile } = c.req.valid("json");
      const changes = {
        ...(role && { role }),
        ...(profile !== undefined && {
          profile: profile === null ? undefined : await profiles.choose(profile),
        }),
      };
      await users.amend(user, changes);
      await audit.change(c.var.principal, "user.change", user.name, { role, profile });
      return c.json(show({ ...user, ...changes }), 200);
    })
    .openapi(removeUser, async (c) => {
      const user = await users.named(c.req.valid("param").name);
      // The user goes last, so that a removal that fails can be repeated.
      await Promise.all([
        tokens.revoke((await tokens.all()).filter(({ owner }) => owner === user.id)),
        secrets.clear(user.id),
        grants.clear(user.id),
        hub.removeAllOf(c.var.principal, user.id),
      ]);
      await users.remove(user);
      await audit.change(c.var.principal, "user.remove", user.name);
      return c.body(null, 204);
    });
}

function show({ name, role, profile, source, createdAt }: User): z.infer<typeof Shown> {
  return {
    name,
    role,
    profile,
    source,
    createdAt: new Date(createdAt).toISOString(),
  };
}
