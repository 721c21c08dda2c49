import { type JsonObject, methodNotFound } from "@toolyard/base";
import type { Lists } from "@toolyard/catalog";
import type { DiscoveryMode } from "@toolyard/config";
import type { Caller, ListKind, Service } from "@toolyard/mcp";
import { affinityOf, type Principal } from "../access/principal.ts";
import { Discovery } from "../discovery/discovery.ts";
import type { Parts } from "../parts.ts";
import { runCall } from "../pipeline/pipeline.ts";
import type { View } from "../servers/view.ts";
import { pageOf } from "./pages.ts";
import { subscribe } from "./subscribe.ts";

const LISTS = new Map<string, { field: keyof Lists; capability: string }>([
  ["tools/list", { field: "tools", capability: "tools" }],
  ["prompts/list", { field: "prompts", capability: "prompts" }],
  ["resources/list", { field: "resources", capability: "resources" }],
  ["resources/templates/list", { field: "resourceTemplates", capability: "resources" }],
]);

/** What the MCP endpoint serves to one principal on one route. `mode` is what its URL asks for. */
export function createService(
  parts: Parts,
  principal: Principal,
  view: View,
  { requestId, mode }: { requestId: string; mode?: DiscoveryMode },
): Service {
  const discovery = view.only === undefined ? new Discovery(parts, principal, view, mode) : undefined;

  async function handle(method: string, params: JsonObject, caller: Caller): Promise<JsonObject> {
    const request = { principal, view, method, params, caller };
    if (method === "tools/call" && discovery) return discovery.call(request);
    const list = LISTS.get(method);
    if (!list) return runCall(parts, request);
    const { lists, description } = await view.current();
    view.checkReached();
    if (!description.capabilities[list.capability]) throw methodNotFound(method);
    // Resources come and go unannounced, and per session. A single server is asked, if that takes no new connection.
    if (method === "resources/list" && view.only !== undefined) {
      const listed = await runCall(parts, request);
      if ("resources" in listed) return listed;
    }
    if (method === "tools/list" && discovery?.defers) return discovery.list(request);
    return pageOf(list.field, lists[list.field], params.cursor);
  }

  function watchLists(listener: (kind: ListKind) => void): () => void {
    const stopLists = view.watchLists(listener);
    const stopPins = parts.pins.watch(principal, () => discovery?.defers && listener("tools"));
    const stopFollowing = parts.views.followConversation(view);
    return () => {
      stopFollowing();
      stopLists();
      stopPins();
    };
  }

  return {
    owner: [principal.credential, view.route.profile, view.only].join(" "),
    affinity: view.route.conversation ?? affinityOf(principal),
    requestId,
    describe: async () => (await view.current()).description,
    handle,
    watchLists,
    subscribe: (uri, affinity, subscriber) =>
      subscribe(parts, { principal, view, uri, affinity }, subscriber),
  };
}
