import { type JsonObject, objectOf, stringOf } from "@toolyard/base";
import { appsOf, listedForViews } from "@toolyard/catalog";
import { declaresUi, isVisibleTo } from "@toolyard/mcp";
import type { Store } from "@toolyard/store";
import type { View } from "../../core/servers/views/view.ts";
import type { Views } from "../../core/servers/views/views.ts";
import type { Feature } from "../../inbound/feature.ts";
import { OpenedApps } from "./opened-apps.ts";

/**
 * Lets an MCP App's view call its server's tools by their own names, and keeps the tools that are for views
 * alone from a client that would show them to its model.
 */
export function createMcpApps({ store, views }: { store: Store; views: Views }) {
  const opened = new OpenedApps(store);
  return {
    extendMcp: (service, { view }) => ({
      ...service,
      handle(method, params, caller) {
        if (!declaresUi(caller.capabilities)) {
          const result = service.handle(method, params, caller);
          return method === "tools/list" ? result.then(withoutAppOnly) : result;
        }
        return views.enableUi(view).then(async () => {
          if (method === "tools/list")
            return withOwnNames(await service.handle(method, params, caller), view);
          if (method !== "tools/call") return service.handle(method, params, caller);
          const name = await opened.route(view, caller.affinity, stringOf(params.name));
          return service.handle(method, name === undefined ? params : { ...params, name }, caller);
        });
      },
    }),
  } satisfies Feature;
}

function withoutAppOnly(page: JsonObject): JsonObject {
  return { ...page, tools: [page.tools].flat().filter((tool) => isVisibleTo("model", tool)) };
}

/** Adds the names by which views call their tools to the last page of a list. */
function withOwnNames(page: JsonObject, view: View): JsonObject {
  if (page.nextCursor !== undefined) return page;
  const tools = [page.tools].flat();
  // The gateway's own tools, such as the search, are not in the catalog.
  const taken = new Set(tools.map((tool) => objectOf(tool).name));
  const added = [...appsOf(view.catalog).byOwnName].flatMap(([name, [tool]]) =>
    tool && !taken.has(name) ? [listedForViews(tool)] : [],
  );
  return { ...page, tools: [...tools, ...added] };
}
