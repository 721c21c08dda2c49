import { type Allocation, type JsonObject, methodNotFound, stopAll } from "@toolyard/base";
import type { Lists } from "@toolyard/catalog";
import type { DiscoveryMode } from "@toolyard/config";
import type { Caller, McpService } from "@toolyard/mcp";
import { SUBSCRIBE } from "../../core/calls/call.ts";
import type { LocalTools } from "../../core/calls/local-tools.ts";
import { resultOrThrow } from "../../core/calls/outcome.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import { affinityOf, type Principal } from "../../core/identity/principal.ts";
import type { View } from "../../core/servers/views/view.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { httpCaller } from "../http/caller.ts";
import { paginate } from "./paginate.ts";

interface List {
  field: keyof Lists;
  capability: string;
}

const LISTS = new Map<string, List>([
  ["tools/list", { field: "tools", capability: "tools" }],
  ["prompts/list", { field: "prompts", capability: "prompts" }],
  ["resources/list", { field: "resources", capability: "resources" }],
  ["resources/templates/list", { field: "resourceTemplates", capability: "resources" }],
]);

/** Who makes an MCP request, and what they may see. */
export interface McpContext {
  principal: Principal;
  view: View;
  requestId: string;
  memory?: Allocation;
  /** The URL's `?discovery=`. */
  discoveryMode?: DiscoveryMode;
}

export type McpExtension = (service: McpService, context: McpContext) => McpService;

/** Answers lists from the caller's catalog, and sends every other method through the pipeline. */
export function createService(
  runCall: RunCall,
  { views, localTools }: { views: Views; localTools: LocalTools },
  { principal, view, requestId, memory }: McpContext,
): McpService {
  function call(method: string, params: JsonObject, caller: Caller): Promise<JsonObject> {
    return runCall({ principal, view, method, params, caller }).then(resultOrThrow);
  }

  function handle(method: string, params: JsonObject, caller: Caller): Promise<JsonObject> {
    // A subscription comes through `subscribe`, on a stream that can carry its updates.
    if (method === SUBSCRIBE) return Promise.reject(methodNotFound(method));
    const list = LISTS.get(method);
    return list ? answerList(list, method, params, caller) : call(method, params, caller);
  }

  async function answerList(
    list: List,
    method: string,
    params: JsonObject,
    caller: Caller,
  ): Promise<JsonObject> {
    const { lists, description } = await view.currentCatalog();
    view.requireReachable();
    if (!description.capabilities[list.capability]) throw methodNotFound(method);
    // Resources come and go unannounced, and differ by session. So a single server is asked, if a connection is open.
    if (method === "resources/list" && view.onlyServer !== undefined) {
      const listed = await call(method, params, caller);
      if ("resources" in listed) return listed;
    }
    const builtIn = list.field === "tools" ? localTools.offeredIn(view) : [];
    const own = builtIn.flatMap(({ isInEveryList, definition }) => (isInEveryList ? definition : []));
    return paginate(list.field, [...own, ...lists[list.field]], params.cursor);
  }

  return {
    owner: [principal.credential, view.route.profile, view.onlyServer].join(" "),
    affinity: view.route.conversation ?? affinityOf(principal),
    requestId,
    memory,
    describe: async () => (await view.currentCatalog()).description,
    handle,
    watchLists: (listener) => stopAll(view.watchLists(listener), views.followConversation(view)),
    async subscribe(uri, affinity, { signal, notify }) {
      await call(SUBSCRIBE, { uri }, { ...httpCaller(affinity, requestId, signal), notify });
    },
  };
}
