import { z } from "@hono/zod-openapi";
import type { Settings } from "@toolyard/config";
import { findBundled, findServers, MAX_QUERY_LENGTH } from "@toolyard/registry";
import { AnyObject } from "../../inbound/http/json.ts";
import { apiRoute, createRoutes, jsonReply } from "../../inbound/http/routes.ts";

const RegistryEntrySchema = z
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

const SearchResult = z.object({
  entries: z.array(RegistryEntrySchema),
  problem: z
    .string()
    .optional()
    .describe("Why the registry could not be searched, or not to the end. What was found is still given."),
});

const query = z.object({
  q: z.string().max(MAX_QUERY_LENGTH).optional().describe("With none, the bundled list alone is given."),
  source: z
    .literal("bundled")
    .optional()
    .describe("Searches the bundled list alone, and so answers at once. The registry can take a minute."),
});

const searchRegistry = apiRoute("get", "/registry", {
  summary: "Find servers to add, in the bundled list and the registry",
  scope: "admin",
  request: { query },
  responses: jsonReply(200, SearchResult, "The servers"),
});

export function registryRoutes(settings: Settings) {
  return createRoutes().openapi(searchRegistry, async (c) => {
    const { q = "", source } = c.req.valid("query");
    const { entries, problem } =
      source === "bundled"
        ? { entries: findBundled(q), problem: undefined }
        : await findServers(q, settings.registryUrl, c.req.raw.signal);
    const found: z.infer<typeof SearchResult> = { entries, problem };
    return c.json(found, 200);
  });
}
