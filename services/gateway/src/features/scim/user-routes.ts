import type { JsonObject } from "@toolyard/base";
import { type Context, Hono } from "hono";
import type { User, Users } from "../../core/identity/users.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import {
  bodyOf,
  CORE_SCHEMA,
  equalitiesIn,
  metaOf,
  operationsOf,
  pageReply,
  reply,
  validate,
} from "./protocol.ts";
import { attributesOf, patched, UserAttributes } from "./user-attributes.ts";
import type { ScimUsers } from "./users.ts";

export function userRoutes(scimUsers: ScimUsers, { stored }: Users): Hono<AppEnv> {
  async function matching(
    filter: string | undefined,
  ): Promise<{ items: AsyncIterable<User> | User[]; total: number }> {
    if (filter === undefined) return { items: stored.find("all", ""), total: await stored.count("all", "") };
    const asked = equalitiesIn(filter, ["userName", "externalId"]);
    const user = await scimUsers.find(asked.get("username"), asked.get("externalid"));
    return user ? { items: [user], total: 1 } : { items: [], total: 0 };
  }

  return new Hono<AppEnv>()
    .get("/Users", async (c) => pageReply(c, await matching(c.req.query("filter")), (user) => show(c, user)))
    .post("/Users", async (c) => {
      const user = await scimUsers.create(validate(UserAttributes, await bodyOf(c)), c.var.principal);
      return reply(show(c, user), 201, { location: metaOf(c, "User", user).location });
    })
    .get("/Users/:id", async (c) => reply(show(c, await scimUsers.get(c.req.param("id")))))
    .put("/Users/:id", async (c) => {
      const attributes = validate(UserAttributes, await bodyOf(c));
      return reply(show(c, await scimUsers.change(c.req.param("id"), () => attributes, c.var.principal)));
    })
    .patch("/Users/:id", async (c) => {
      const operations = await operationsOf(c);
      const edit = (before: UserAttributes): UserAttributes => patched(before, operations);
      return reply(show(c, await scimUsers.change(c.req.param("id"), edit, c.var.principal)));
    })
    .delete("/Users/:id", async (c) => {
      await scimUsers.remove(c.req.param("id"), c.var.principal);
      return c.body(null, 204);
    });
}

function show(c: Context<AppEnv>, user: User): JsonObject {
  const groups = Object.keys(user.scimGroups ?? {}).map((value) => ({ value }));
  return {
    schemas: [`${CORE_SCHEMA}:User`],
    id: user.id,
    ...attributesOf(user),
    groups,
    meta: metaOf(c, "User", user),
  };
}
