import { z } from "@hono/zod-openapi";
import type { JsonObject } from "@toolyard/base";
import type { CatalogTool } from "@toolyard/catalog";
import type { Env } from "@toolyard/config";
import { parseArguments, schemaOf } from "@toolyard/mcp";
import type { LocalTools } from "../../core/calls/local-tools.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import type { Audit } from "../../core/identity/audit.ts";
import type { Users } from "../../core/identity/users.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import type { View } from "../../core/servers/views/view.ts";
import type { Views } from "../../core/servers/views/views.ts";
import type { Feature } from "../../inbound/feature.ts";
import { viewOf } from "../../inbound/http/context.ts";
import { relayJson } from "../../inbound/http/json.ts";
import { apiRoute, createRoutes, jsonReply } from "../../inbound/http/routes.ts";
import { showTool, ToolList } from "../../inbound/schemas/tool.ts";
import { type PendingInstructions, withDeferredList } from "./deferred-list.ts";
import { ConfiguredMeaning } from "./embeddings/configured-meaning.ts";
import { learningRoutes } from "./learning/routes.ts";
import { type LearningDeps, SearchLearning } from "./learning/search-learning.ts";
import { MAX_QUERY_LENGTH, MAX_RESULTS, SearchArguments, TOOL_SEARCH } from "./meta-tools.ts";
import { pinRoutes } from "./pin-routes.ts";
import { PinnedTools } from "./pinned-tools.ts";
import { ToolSearch } from "./tool-search.ts";

const searchTools = apiRoute("get", "/tools/search", {
  summary: "Search the tools",
  scope: "call",
  request: {
    query: z.object({
      q: z
        .string()
        .max(MAX_QUERY_LENGTH)
        .describe("What the tool should do, or its name. Empty matches every tool."),
      server: z.string().optional().describe("Searches only this server."),
      limit: z.coerce.number().int().min(1).max(MAX_RESULTS).default(10),
    }),
  },
  responses: jsonReply(200, ToolList, "The tools, best first"),
});

const ModelSearchArguments = SearchArguments.omit({ names: true, signatures: true });

interface ToolSearchDeps extends LearningDeps {
  env: Env;
  servers: Servers;
  users: Users;
  runCall: RunCall;
  localTools: LocalTools;
  views: Views;
  instructions: PendingInstructions;
  audit: Audit;
}

/** Keeps long lists of tools out of a model's context, and lets it search for them instead. */
export function createToolSearch(deps: ToolSearchDeps) {
  const { store, settings, runCall, localTools, views, instructions, audit, longLived, log } = deps;
  const pins = new PinnedTools(store);
  const learning = new SearchLearning(deps);
  deps.users.removalListeners.push(async ({ id }) => {
    await Promise.all([learning.evidence.forget({ person: id }), pins.removeAllOf({ id })]);
  });
  const meaning = new ConfiguredMeaning(deps);
  const embedTools = (): void => meaning.current?.prepare(deps.servers.catalog.tools.values());
  const search = new ToolSearch(settings, pins, learning, meaning);
  const listDeps = { search, pins, runCall, localTools, instructions, log };
  const feature = {
    api: createRoutes()
      .openapi(searchTools, async (c) => {
        const { q: text, server, limit } = c.req.valid("query");
        const found = await search.search(await viewOf(c, views), { text, server, limit });
        return relayJson(c, { tools: found.map(showTool) });
      })
      .route("/", pinRoutes(pins, views, audit))
      .route("/", learningRoutes(learning, deps)),
    stages: { learnFromCall: learning.stage },
    extendMcp: (service, context) =>
      context.view.onlyServer === undefined ? withDeferredList(service, context, listDeps) : service,
    async start() {
      if (longLived) await pins.changes.listen();
      // A single command would end before any tool was embedded, and a node serves no search.
      if (!longLived || deps.isInsideNode) return;
      await Promise.all([learning.listen(), meaning.update()]);
      deps.servers.watch(embedTools);
    },
    onSettingsChange: () => void meaning.update().then(embedTools),
    async stop() {
      meaning.current?.close();
      await learning.flush();
    },
  } satisfies Feature;

  /** The search tool of a model that the gateway itself runs. */
  const modelTool = {
    name: TOOL_SEARCH,
    inputSchema: schemaOf(ModelSearchArguments),
    async run(view: View, args: JsonObject, among: (name: string) => boolean): Promise<CatalogTool[]> {
      const { query = "", server, limit } = parseArguments(ModelSearchArguments, args);
      return search.rank(view, { text: query, server: server || undefined, limit, among });
    },
  };
  return { ...feature, search, modelTool, localTools };
}
