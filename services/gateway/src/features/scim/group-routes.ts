import type { JsonObject } from "@toolyard/base";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { foldName, loginOf } from "../../core/identity/users.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import type { Group, GroupContent, ScimGroups } from "./groups.ts";
import {
  bodyOf,
  CORE_SCHEMA,
  equalitiesIn,
  metaOf,
  type Operation,
  operationsOf,
  pageReply,
  reply,
  Text,
  validate,
} from "./protocol.ts";

const Members = z.array(z.object({ value: Text }).transform(({ value }) => value)).max(10_000);
const GroupBody = z.object({
  displayName: Text.min(1),
  externalId: Text.nullish().transform((text) => text ?? undefined),
  members: Members.nullish().transform((ids) => new Set(ids)),
});

export function groupRoutes(groups: ScimGroups): Hono<AppEnv> {
  async function show(c: Context<AppEnv>, group: Group): Promise<JsonObject> {
    const { id, displayName, externalId } = group;
    const isWanted = !/\bmembers\b/i.test(c.req.query("excludedAttributes") ?? "");
    const users = isWanted ? await groups.membersOf(group) : undefined;
    const members = users?.map((user) => ({ value: user.id, display: loginOf(user) }));
    return {
      schemas: [`${CORE_SCHEMA}:Group`],
      id,
      displayName,
      externalId,
      members,
      meta: metaOf(c, "Group", group),
    };
  }

  async function matching(filter: string | undefined): Promise<Group[]> {
    const attributes = ["id", "displayName", "externalId", "members", "members.value"];
    const asked = filter === undefined ? new Map<string, string>() : equalitiesIn(filter, attributes);
    const [name, member] = [asked.get("displayname"), asked.get("members") ?? asked.get("members.value")];
    const theirs = member === undefined ? undefined : await groups.idsOf(member);
    const named = await (name === undefined
      ? groups.stored.all("all", "")
      : groups.stored.all("name", foldName(name)));
    return named.filter(
      ({ id, externalId }) =>
        (asked.get("id") ?? id) === id &&
        (asked.get("externalid") ?? externalId) === externalId &&
        (theirs?.includes(id) ?? true),
    );
  }

  return new Hono<AppEnv>()
    .get("/Groups", async (c) => {
      const items = await matching(c.req.query("filter"));
      return pageReply(c, { items, total: items.length }, (group) => show(c, group));
    })
    .post("/Groups", async (c) => {
      const group = await groups.create(validate(GroupBody, await bodyOf(c)), c.var.principal);
      return reply(await show(c, group), 201, { location: metaOf(c, "Group", group).location });
    })
    .get("/Groups/:id", async (c) => reply(await show(c, await groups.get(c.req.param("id")))))
    .put("/Groups/:id", async (c) => {
      const content = validate(GroupBody, await bodyOf(c));
      return reply(await show(c, await groups.change(c.req.param("id"), () => content, c.var.principal)));
    })
    .patch("/Groups/:id", async (c) => {
      const operations = await operationsOf(c);
      await groups.change(c.req.param("id"), (before) => operations.reduce(patched, before), c.var.principal);
      return c.body(null, 204);
    })
    .delete("/Groups/:id", async (c) => {
      await groups.remove(c.req.param("id"), c.var.principal);
      return c.body(null, 204);
    });
}

function patched(group: GroupContent, { op, path, value }: Operation): GroupContent {
  const attribute = path.toLowerCase();
  if (attribute === "displayname")
    return { ...group, displayName: validate(GroupBody.shape.displayName, value) };
  if (attribute === "externalid")
    return {
      ...group,
      externalId: op === "remove" ? undefined : validate(GroupBody.shape.externalId, value),
    };
  if (!attribute.startsWith("members")) return group;
  // Okta names the member to remove in the path, and Entra in the value. With neither, all are meant.
  const inPath = attribute === "members" ? undefined : equalitiesIn(path, ["members.value"]);
  const ids = inPath ? [...inPath.values()] : validate(Members, [value ?? []].flat());
  if (!inPath && (op === "replace" || (op === "remove" && value === undefined))) group.members.clear();
  for (const id of ids) group.members[op === "remove" ? "delete" : "add"](id);
  return group;
}
