import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Store } from "@toolyard/store";
import type { Audit } from "../../../core/identity/audit.ts";
import { requireScope } from "../../../core/identity/principal.ts";
import type { Users } from "../../../core/identity/users.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply } from "../../../inbound/http/routes.ts";
import type { SearchLearning } from "./search-learning.ts";
import { MAX_DAYS, readSearchStats, SearchStats } from "./search-stats.ts";

const stats = apiRoute("get", "/search/stats", {
  summary: "Count the searches, and where they had the tool that was then called",
  scope: "admin",
  request: {
    query: z.object({
      days: z.coerce.number().int().min(1).max(MAX_DAYS).default(7).describe("In UTC, with today."),
    }),
  },
  responses: jsonReply(200, SearchStats, "The counts"),
});

const forget = apiRoute("post", "/search/forget", {
  summary: "Forget what the search has learnt from you; for an admin, from someone else or from everyone",
  request: {
    body: jsonBody(
      z.union(
        [z.strictObject({ user: z.string().min(1).optional() }), z.strictObject({ all: z.literal(true) })],
        'must be {}, { "user": NAME } or { "all": true }',
      ),
    ),
  },
  responses: jsonReply(
    200,
    z.object({ records: z.number() }),
    "How many pairs of a person and a tool it was",
  ),
});

export function learningRoutes(
  { evidence, recent }: SearchLearning,
  { store, users, audit }: { store: Store; users: Users; audit: Audit },
) {
  return createRoutes()
    .openapi(stats, async (c) => c.json(await readSearchStats(store, c.req.valid("query").days), 200))
    .openapi(forget, async (c) => {
      const [{ principal }, body] = [c.var, c.req.valid("json")];
      const name = "all" in body ? undefined : (body.user ?? principal.name);
      const isOwn = name === principal.name;
      if (!isOwn) requireScope(principal, "admin");
      const person = isOwn ? principal.person : name && (await users.findByName(name))?.id;
      await recent.forget(name);
      const records = await evidence.forget(person ? { person } : { name });
      if (name !== undefined && !person && records === 0)
        throw new Failure("not_found", `Nobody named "${name}" has searched.`);
      await audit.recordChange(principal, "search.forget", name ?? "everyone");
      return c.json({ records }, 200);
    });
}
