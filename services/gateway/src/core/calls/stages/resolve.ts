import type { JsonObject } from "@toolyard/base";
import { Failure, holdsObject, methodNotFound, objectOf } from "@toolyard/base";
import type { CatalogEntry, Tool } from "@toolyard/catalog";
import { requireScope } from "../../identity/principal.ts";
import { type Call, SUBSCRIBE, type Target } from "../call.ts";
import { findPrompt, findTool } from "../find-named.ts";
import type { LocalTools } from "../local-tools.ts";
import type { ResourceLinks } from "../resource-links.ts";
import type { Stage } from "../stage.ts";

/** Finds the call's target in the caller's catalog. What is not in that catalog does not exist for the caller. */
export function resolve(links: ResourceLinks, localTools: LocalTools): Stage {
  return (call, next) => {
    // The scope comes first, so that a token which may not call learns no names from the error.
    requireScope(call.principal, "call");
    function goOn(target: Target): ReturnType<Stage> {
      call.target = target;
      return next(call);
    }
    const found = call.method === "tools/call" ? toolTarget(call, localTools) : otherTarget(call, links);
    return found instanceof Promise ? found.then(goOn) : goOn(found);
  };
}

/** Returns a promise only if the catalog does not have the tool yet. */
function toolTarget(call: Call, localTools: LocalTools): Target | Promise<Target> {
  const { params, view, caller } = call;
  if (params.arguments != null && !holdsObject(params.arguments))
    throw new Failure("invalid", "A tool's arguments must be a JSON object.");
  const builtIn = localTools.builtInTargetOf(call);
  if (builtIn) return builtIn;
  function targetFor(found: CatalogEntry<Tool>): Target {
    if (call.isCallable?.(found) === false) throw new Failure("not_found", `Unknown tool "${found.name}".`);
    const { server, definition: tool } = found;
    const run = server.transport === "local" ? localTools.servers.get(server.name) : undefined;
    return { server, params: { ...params, name: tool.name }, subject: tool.name, tool, run };
  }
  const listed = typeof params.name === "string" && view.catalog.tools.get(params.name);
  return listed ? targetFor(listed) : findTool(view, params.name, caller.signal).then(targetFor);
}

async function otherTarget(call: Call, links: ResourceLinks): Promise<Target> {
  const { method, params, view } = call;
  switch (method) {
    case "prompts/get":
      return promptTarget(call, params);
    case SUBSCRIBE:
    case "resources/read":
      return resourceTarget(call, params, links);
    case "completion/complete": {
      const ref = objectOf(params.ref);
      const target = await (ref.type === "ref/prompt" ? promptTarget : resourceTarget)(call, ref, links);
      return { ...target, params: { ...params, ref: target.params } };
    }
    case "resources/list": {
      const server = view.onlyServer !== undefined && view.catalog.uris.findServer(view.onlyServer);
      if (server) return { server, params, subject: "" };
      throw methodNotFound(method);
    }
    default:
      throw methodNotFound(method);
  }
}

async function promptTarget({ view, caller }: Call, params: JsonObject): Promise<Target> {
  const { server, definition } = await findPrompt(view, params.name, caller.signal);
  return { server, params: { ...params, name: definition.name }, subject: definition.name };
}

async function resourceTarget(call: Call, params: JsonObject, links: ResourceLinks): Promise<Target> {
  const { server, uri } = await links.locate(call, params.uri);
  return { server, params: { ...params, uri }, subject: uri };
}
