import type { JsonObject } from "@toolyard/base";
import { hasView, isVisibleTo } from "@toolyard/mcp";
import type { Catalog, CatalogTool } from "./catalog.ts";

/** What a catalog holds of MCP Apps. */
export interface Apps {
  /** The names of the tools that no model may see. */
  appOnly: ReadonlySet<string>;
  /** The tools that a host shows with a view. */
  withViews: CatalogTool[];
  /** The tools that views may call, by their servers' own names, where no tool of the catalog has that name. */
  byOwnName: ReadonlyMap<string, CatalogTool[]>;
}

const known = new WeakMap<Catalog, Apps>();

export function appsOf(catalog: Catalog): Apps {
  const apps = known.get(catalog) ?? findApps(catalog);
  known.set(catalog, apps);
  return apps;
}

export function modelToolNames(catalog: Catalog): string[] {
  const { appOnly } = appsOf(catalog);
  return [...catalog.tools.keys()].filter((name) => !appOnly.has(name));
}

function findApps({ tools }: Catalog): Apps {
  const all = [...tools.values()];
  const withViews = all.filter(({ definition }) => hasView(definition));
  const servers = new Set(withViews.map(({ server }) => server.name));
  const byOwnName = new Map<string, CatalogTool[]>();
  for (const tool of all) {
    const { server, definition } = tool;
    if (servers.has(server.name) && isVisibleTo("app", definition) && !tools.has(definition.name))
      byOwnName.set(definition.name, [...(byOwnName.get(definition.name) ?? []), tool]);
  }
  const appOnly = all.filter(({ definition }) => !isVisibleTo("model", definition)).map(({ name }) => name);
  return { appOnly: new Set(appOnly), withViews, byOwnName };
}

/**
 * A tool under its server's own name, for views alone. A host may refuse a view's call to a tool that is not
 * listed. It has no output schema, since another app's tool may have the same name.
 */
export function listedForViews({ definition }: CatalogTool): JsonObject {
  const { name, description, inputSchema } = definition;
  return { name, description, inputSchema, _meta: { ui: { visibility: ["app"] } } };
}
