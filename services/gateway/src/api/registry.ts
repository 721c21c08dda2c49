import { createRoute, z } from "@hono/zod-openapi";
import { findServers, MAX_QUERY_LENGTH } from "@toolyard/registry";
import type { Parts } from "../parts.ts";
import { createRoutes, needs } from "./context.ts";
import { AnyObject, jsonOf } from "./json.ts";
import { problems } from "./problems.ts";

const Entry = z
  .object({
    id: z.string(),
    name: z.string().describe("A suggested name for the server."),
    description: z.string(),
    source: z.enum(["bundled", "registry"]),
    definition: AnyObject.describe("Its entry for mcp.json."),
    summary: z.string().describe("The command that it would run, or its URL, on one line."),
    variables: z
      .array(z.object({ name: z.string(), description: z.string().optional() }))
      .describe("Those that must be set."),
  })
  .openapi("RegistryEntry");

const Found = z.object({
  entries: z.array(Entry),
  problem: z
    .string()
    .optional()
    .describe("Why the registry could not be searched, or not to the end. What was found is still given."),
});

const query = z.object({
  q: z.string().max(MAX_QUERY_LENGTH).optional().describe("With none, the bundled list alone is given."),
});

const searchRegistry = createRoute({
  method: "get",
  path: "/registry",
  summary: "Find servers to add, in the bundled list and the registry",
  middleware: needs("admin"),
  request: { query },
  responses: { 200: jsonOf(Found, "The servers"), ...problems },
});

export function registryRoutes({ settings }: Parts) {
  return createRoutes().openapi(searchRegistry, async (c) => {
    const { q = "" } = c.req.valid("query");
    const { entries, problem } = await findServers(q, settings.registryUrl, c.req.raw.signal);
    const found: z.infer<typeof Found> = { entries, problem };
    return c.json(found, 200);
  });
}
