import type { JsonObject } from "@toolyard/base";
import { Failure, holdsObject, methodNotFound, objectOf } from "@toolyard/base";
import { requireScope } from "../../identity/principal.ts";
import { type Call, SUBSCRIBE, type Target } from "../call.ts";
import { findPrompt, findTool } from "../find-named.ts";
import type { LocalTools } from "../local-tools.ts";
import type { ResourceLinks } from "../resource-links.ts";
import type { Stage } from "../stage.ts";

/** Finds the call's target in the caller's catalog. What is not in that catalog does not exist for the caller. */
export function resolve(links: ResourceLinks, localTools: LocalTools): Stage {
  return async (call, next) => {
    // The scope comes first, so that a token which may not call learns no names from the error.
    requireScope(call.principal, "call");
    call.target = await findTarget(call, links, localTools);
    return next(call);
  };
}

async function findTarget(call: Call, links: ResourceLinks, localTools: LocalTools): Promise<Target> {
  const { method, params, view, caller } = call;
  switch (method) {
    case "tools/call": {
      if (params.arguments != null && !holdsObject(params.arguments)) {
        throw new Failure("invalid", "A tool's arguments must be a JSON object.");
      }
      const builtIn = localTools.builtInTargetOf(call);
      if (builtIn) return builtIn;
      const found = await findTool(view, params.name, caller.signal);
      if (call.isCallable?.(found) === false) throw new Failure("not_found", `Unknown tool "${found.name}".`);
      const { server, definition: tool } = found;
      const run = server.transport === "local" ? localTools.servers.get(server.name) : undefined;
      return { server, params: { ...params, name: tool.name }, subject: tool.name, tool, run };
    }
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
