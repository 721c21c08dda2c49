import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import { SCRIPT_NAME, SCRIPT_NAME_RULE, savedScriptSchema } from "@toolyard/config";
import { resultOrThrow } from "../../core/calls/outcome.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import type { Audit } from "../../core/identity/audit.ts";
import { affinityOf } from "../../core/identity/principal.ts";
import type { ServerLoader } from "../../core/servers/loading/server-loader.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { versionOf } from "../../core/versions.ts";
import { httpCaller } from "../../inbound/http/caller.ts";
import { viewOf } from "../../inbound/http/context.ts";
import { AnyObject, relayJson } from "../../inbound/http/json.ts";
import { etagHeader, preconditionHeaders, preconditionOf } from "../../inbound/http/preconditions.ts";
import { apiRoute, createRoutes, jsonBody, jsonReply, noContent } from "../../inbound/http/routes.ts";
import { SessionHeader } from "../../inbound/schemas/session-header.ts";
import { type NamedScript, type SavedScripts, SCRIPTS } from "./saved-scripts.ts";
import { ScriptArguments, TOOL_SCRIPT } from "./script-tool.ts";

const Script = z
  .object({
    name: z.string(),
    source: z.enum(["settings", "api"]),
    ...savedScriptSchema.shape,
    version: z.string().describe("Its ETag, without the quotes."),
  })
  .openapi("Script");

const params = z.object({ name: z.string().regex(SCRIPT_NAME, SCRIPT_NAME_RULE) });

const runScript = apiRoute("post", "/scripts", {
  summary: "Run a script, whose calls are made with the caller's rights",
  scope: "call",
  request: {
    headers: SessionHeader,
    body: jsonBody(ScriptArguments, "The body of an async JavaScript function"),
  },
  responses: jsonReply(200, AnyObject, "An MCP result. A script that failed has isError set."),
});

const listScripts = apiRoute("get", "/scripts", {
  summary: "List the saved scripts",
  scope: "admin",
  responses: jsonReply(200, z.object({ scripts: z.array(Script) }), "The scripts"),
});

const getScript = apiRoute("get", "/scripts/{name}", {
  summary: "Show a saved script",
  scope: "admin",
  request: { params },
  responses: jsonReply(200, Script, "The script"),
});

const putScript = apiRoute("put", "/scripts/{name}", {
  summary: "Save a script as a tool, or replace one",
  scope: "admin",
  parameters: preconditionHeaders,
  request: { params, body: jsonBody(savedScriptSchema) },
  responses: jsonReply(200, Script, "The script"),
});

const removeScript = apiRoute("delete", "/scripts/{name}", {
  summary: "Remove a saved script",
  scope: "admin",
  parameters: preconditionHeaders,
  request: { params },
  responses: noContent("It is removed"),
});

export interface ScriptRoutesDeps {
  runCall: RunCall;
  views: Views;
  servers: Servers;
  loader: ServerLoader;
  audit: Audit;
}

export function scriptRoutes(
  { runCall, views, servers, loader, audit }: ScriptRoutesDeps,
  saved: SavedScripts,
  checkSyntax: (code: string, signal: AbortSignal) => Promise<void>,
) {
  const show = (script: NamedScript): z.infer<typeof Script> => ({ ...script, version: versionOf(script) });

  return createRoutes()
    .openapi(runScript, async (c) => {
      const { principal, requestId, memory } = c.var;
      const view = await viewOf(c, views);
      const caller = httpCaller(
        view.route.conversation ?? affinityOf(principal),
        requestId,
        c.req.raw.signal,
        memory,
      );
      const call = { name: TOOL_SCRIPT, arguments: c.req.valid("json") };
      return relayJson(
        c,
        resultOrThrow(await runCall({ principal, view, method: "tools/call", params: call, caller })),
      );
    })
    .openapi(listScripts, (c) => c.json({ scripts: saved.all().map(show) }, 200))
    .openapi(getScript, (c) => {
      const shown = show(saved.get(c.req.valid("param").name));
      return c.json(shown, 200, etagHeader(shown.version));
    })
    .openapi(putScript, async (c) => {
      const [{ name }, script] = [c.req.valid("param"), c.req.valid("json")];
      const holder = servers.find(SCRIPTS)?.entry;
      if (holder && !holder.manifest)
        throw new Failure(
          "conflict",
          `Saved scripts are served as "${SCRIPTS}". Rename the server or node that has that name.`,
        );
      await checkSyntax(script.code, c.req.raw.signal);
      await saved.replace(name, script, preconditionOf(c.req, `Script "${name}"`));
      await audit.recordChange(c.var.principal, "script.set", name, script);
      await loader.catchUp();
      const shown = show(saved.get(name));
      return c.json(shown, 200, etagHeader(shown.version));
    })
    .openapi(removeScript, async (c) => {
      const { name } = saved.get(c.req.valid("param").name);
      await saved.replace(name, undefined, preconditionOf(c.req, `Script "${name}"`));
      await audit.recordChange(c.var.principal, "script.remove", name);
      await loader.catchUp();
      return c.body(null, 204);
    });
}
