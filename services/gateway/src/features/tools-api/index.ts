import { randomUUID } from "node:crypto";
import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Catalog } from "@toolyard/catalog";
import type { Logger } from "@toolyard/telemetry";
import { resultOrThrow } from "../../core/calls/outcome.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import { affinityOf } from "../../core/identity/principal.ts";
import type { Conversations } from "../../core/servers/views/conversations.ts";
import { apiOrigin } from "../../core/servers/views/origin.ts";
import type { Views } from "../../core/servers/views/views.ts";
import type { Feature } from "../../inbound/feature.ts";
import { httpCaller } from "../../inbound/http/caller.ts";
import { viewOf } from "../../inbound/http/context.ts";
import { AnyObject, relayJson, ToolArguments } from "../../inbound/http/json.ts";
import { Problem, toProblem } from "../../inbound/http/problems.ts";
import {
  apiRoute,
  createRoutes,
  jsonBody,
  jsonContent,
  jsonReply,
  noContent,
} from "../../inbound/http/routes.ts";
import { SessionHeader } from "../../inbound/schemas/session-header.ts";
import { showTool, type Tool, ToolList } from "../../inbound/schemas/tool.ts";

const MAX_CALLS_IN_A_RUN = 100;

const Name = z.object({ name: z.string() });

const listTools = apiRoute("get", "/tools", {
  summary: "List every tool",
  scope: "call",
  responses: jsonReply(200, ToolList, "The tools, in the order of their servers"),
});

const callTool = apiRoute("post", "/tools/{name}/call", {
  summary: "Call a tool",
  request: {
    params: Name,
    headers: SessionHeader,
    body: jsonContent(z.strictObject({ arguments: ToolArguments.optional() }), "The tool's arguments"),
  },
  responses: jsonReply(200, AnyObject, "The MCP result. A tool that failed has isError set."),
});

const listServerTools = apiRoute("get", "/servers/{name}/tools", {
  summary: "List one server's tools, under their own names",
  scope: "call",
  request: { params: Name },
  responses: jsonReply(200, ToolList, "The tools"),
});

const Calls = z.strictObject({
  calls: z
    .array(z.strictObject({ tool: z.string(), arguments: ToolArguments.optional() }))
    .min(1)
    .max(MAX_CALLS_IN_A_RUN),
});

const Run = z.object({
  results: z.array(AnyObject),
  problem: Problem.optional().describe("Why the call after the last result could not be made."),
});

const runTools = apiRoute("post", "/servers/{name}/run", {
  summary: "Call several of a server's tools in turn, over one connection, until one fails",
  scope: "call",
  request: {
    params: Name,
    headers: SessionHeader,
    body: jsonBody(Calls, "The calls, under the server's own names"),
  },
  responses: jsonReply(200, Run, "The result of each call that was made"),
});

const endSession = apiRoute("delete", "/session", {
  summary: "End the conversation that Toolyard-Session names, and close its connections",
  scope: "call",
  request: { headers: SessionHeader },
  responses: noContent("It has ended. The name may be used again."),
});

interface ToolsApiDeps {
  runCall: RunCall;
  views: Views;
  conversations: Conversations;
  log: Logger;
}

/** Lists and calls tools over plain HTTP. */
export function createToolsApi({ runCall, views, conversations, log }: ToolsApiDeps) {
  const api = createRoutes()
    .openapi(listTools, async (c) =>
      relayJson(c, { tools: toolsOf(await (await viewOf(c, views)).currentCatalog()) }),
    )
    .openapi(callTool, async (c) => {
      const { principal } = c.var;
      const params = { name: c.req.valid("param").name, arguments: c.req.valid("json").arguments ?? {} };
      const view = await viewOf(c, views);
      const affinity = view.route.conversation ?? affinityOf(principal);
      const caller = httpCaller(affinity, c.var.requestId, c.req.raw.signal, c.var.memory);
      const outcome = await runCall({ principal, view, method: "tools/call", params, caller });
      return relayJson(c, resultOrThrow(outcome));
    })
    .openapi(listServerTools, async (c) => {
      const view = await viewOf(c, views, { onlyServer: c.req.valid("param").name });
      return relayJson(c, { tools: toolsOf(await view.serverCatalog(c.req.raw.signal)) });
    })
    .openapi(runTools, async (c) => {
      const { principal } = c.var;
      const { name } = c.req.valid("param");
      const { calls } = c.req.valid("json");
      const view = await viewOf(c, views, { onlyServer: name });
      const isolation = view.get(name).entry.config?.isolation;
      const keepsConnection = isolation === "fresh" && calls.length > 1;
      const isConversation = isolation === "auto" && calls.length > 1 && !view.route.conversation;
      const ownName = keepsConnection || isConversation ? `run:${randomUUID()}` : undefined;
      if (isConversation) view.route.conversation = ownName;
      const affinity = (keepsConnection ? ownName : view.route.conversation) ?? affinityOf(principal);
      const run: z.infer<typeof Run> = { results: [] };
      try {
        for (const call of calls) {
          const params = { name: call.tool, arguments: call.arguments ?? {} };
          const caller = httpCaller(affinity, c.var.requestId, c.req.raw.signal, c.var.memory);
          const result = resultOrThrow(
            await runCall({ principal, view, method: "tools/call", params, caller, keepsConnection }),
          );
          run.results.push(result);
          if (result.isError) break;
          await views.refresh(view);
        }
      } catch (error) {
        // The calls that have run must still be reported.
        if (run.results.length === 0) throw error;
        run.problem = toProblem(error, log);
      } finally {
        if (ownName) void conversations.tryToEnd(ownName);
      }
      return relayJson(c, run);
    })
    .openapi(endSession, async (c) => {
      const { conversation } = apiOrigin((name) => c.req.header(name), c.var.principal);
      if (!conversation)
        throw new Failure("invalid", "Name the conversation in the Toolyard-Session header.");
      await conversations.end(conversation);
      return c.body(null, 204);
    });
  return { api } satisfies Feature;
}

function toolsOf({ tools }: Catalog): Tool[] {
  return [...tools.values()].map(showTool);
}
