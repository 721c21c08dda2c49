import { randomUUID } from "node:crypto";
import { createRoute, z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Catalog, CatalogTool } from "@toolyard/catalog";
import { affinityOf } from "../access/principal.ts";
import { dropConversation, endConversation } from "../conversations/lifecycle.ts";
import { apiOrigin, SESSION_HEADER } from "../conversations/origin.ts";
import { MAX_QUERY_LENGTH, MAX_RESULTS, searchTools } from "../discovery/search.ts";
import type { Parts } from "../parts.ts";
import { runCall } from "../pipeline/pipeline.ts";
import { plainCaller } from "./caller.ts";
import { createRoutes, needs, viewOf } from "./context.ts";
import { AnyObject, bodyOf, jsonOf, relayJson } from "./json.ts";
import { Problem, problems, toProblem } from "./problems.ts";

const MAX_CALLS_IN_A_RUN = 100;

const Tool = z
  .looseObject({
    name: z.string(),
    server: z.string(),
    originalName: z.string().describe("The tool's name on its own server."),
    description: z.string().optional(),
    inputSchema: AnyObject,
  })
  .openapi("Tool");

export type Tool = z.infer<typeof Tool>;

const Tools = z.object({ tools: z.array(Tool) });
const Name = z.object({ name: z.string() });

const InSession = z.object({
  [SESSION_HEADER]: z
    .string()
    .optional()
    .describe(
      "Requests of one token that carry the same name are one conversation, and share its connections.",
    ),
});

const listTools = createRoute({
  method: "get",
  path: "/tools",
  summary: "List every tool",
  middleware: needs("call"),
  responses: { 200: jsonOf(Tools, "The tools, in the order of their servers"), ...problems },
});

const findTools = createRoute({
  method: "get",
  path: "/tools/search",
  summary: "Search the tools",
  middleware: needs("call"),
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
  responses: { 200: jsonOf(Tools, "The tools, best first"), ...problems },
});

const callTool = createRoute({
  method: "post",
  path: "/tools/{name}/call",
  summary: "Call a tool",
  request: {
    params: Name,
    headers: InSession,
    body: jsonOf(z.strictObject({ arguments: AnyObject.optional() }), "The tool's arguments"),
  },
  responses: { 200: jsonOf(AnyObject, "The MCP result. A tool that failed has isError set."), ...problems },
});

const listServerTools = createRoute({
  method: "get",
  path: "/servers/{name}/tools",
  summary: "List one server's tools, under their own names",
  middleware: needs("call"),
  request: { params: Name },
  responses: { 200: jsonOf(Tools, "The tools"), ...problems },
});

const Calls = z.strictObject({
  calls: z
    .array(z.strictObject({ tool: z.string(), arguments: AnyObject.optional() }))
    .min(1)
    .max(MAX_CALLS_IN_A_RUN),
});

const Run = z.object({
  results: z.array(AnyObject),
  problem: Problem.optional().describe("Why the call after the last result could not be made."),
});

const runTools = createRoute({
  method: "post",
  path: "/servers/{name}/run",
  summary: "Call several of a server's tools in turn, over one connection, until one fails",
  middleware: needs("call"),
  request: {
    params: Name,
    headers: InSession,
    body: bodyOf(Calls, "The calls, under the server's own names"),
  },
  responses: { 200: jsonOf(Run, "The result of each call that was made"), ...problems },
});

const endSession = createRoute({
  method: "delete",
  path: "/session",
  summary: "End the conversation that Toolyard-Session names, and close its connections",
  middleware: needs("call"),
  request: { headers: InSession },
  responses: { 204: { description: "It has ended. The name may be used again." }, ...problems },
});

export function toolRoutes(parts: Parts) {
  const { views, log } = parts;
  return createRoutes()
    .openapi(listTools, async (c) =>
      relayJson(c, { tools: toolsOf(await (await viewOf(c, views)).current()) }),
    )
    .openapi(findTools, async (c) => {
      const { q: text, server, limit } = c.req.valid("query");
      const found = await searchTools(parts, await viewOf(c, views), { text, server, limit });
      return relayJson(c, { tools: found.map(shown) });
    })
    .openapi(callTool, async (c) => {
      const { principal } = c.var;
      const params = { name: c.req.valid("param").name, arguments: c.req.valid("json").arguments ?? {} };
      const view = await viewOf(c, views);
      const caller = plainCaller(
        view.route.conversation ?? affinityOf(principal),
        c.var.requestId,
        c.req.raw.signal,
      );
      return relayJson(c, await runCall(parts, { principal, view, method: "tools/call", params, caller }));
    })
    .openapi(listServerTools, async (c) => {
      const view = await viewOf(c, views, { only: c.req.valid("param").name });
      return relayJson(c, { tools: toolsOf(await view.reached(c.req.raw.signal)) });
    })
    .openapi(runTools, async (c) => {
      const { principal } = c.var;
      const { name } = c.req.valid("param");
      const { calls } = c.req.valid("json");
      const view = await viewOf(c, views, { only: name });
      const isolation = view.get(name).entry.config?.isolation;
      const pinned = isolation === "fresh" && calls.length > 1;
      const isConversation = isolation === "auto" && calls.length > 1 && !view.route.conversation;
      const ownName = pinned || isConversation ? `run:${randomUUID()}` : undefined;
      if (isConversation) view.route.conversation = ownName;
      const affinity = (pinned ? ownName : view.route.conversation) ?? affinityOf(principal);
      const run: z.infer<typeof Run> = { results: [] };
      try {
        for (const call of calls) {
          const params = { name: call.tool, arguments: call.arguments ?? {} };
          const caller = plainCaller(affinity, c.var.requestId, c.req.raw.signal);
          const result = await runCall(parts, {
            principal,
            view,
            method: "tools/call",
            params,
            caller,
            pinned,
          });
          run.results.push(result);
          if (result.isError) break;
          await views.refresh(view);
        }
      } catch (error) {
        // The calls that have run must still be reported.
        if (run.results.length === 0) throw error;
        run.problem = toProblem(error, log);
      } finally {
        if (ownName) void dropConversation(parts, ownName);
      }
      return relayJson(c, run);
    })
    .openapi(endSession, async (c) => {
      const { conversation } = apiOrigin((name) => c.req.header(name), c.var.principal);
      if (!conversation)
        throw new Failure("invalid", "Name the conversation in the Toolyard-Session header.");
      await endConversation(parts, conversation);
      return c.body(null, 204);
    });
}

function toolsOf({ tools }: Catalog): Tool[] {
  return [...tools.values()].map(shown);
}

function shown({ name, server, definition, listed }: CatalogTool): Tool {
  const { name: originalName, inputSchema } = definition;
  return { ...listed, name, server: server.name, originalName, inputSchema };
}
