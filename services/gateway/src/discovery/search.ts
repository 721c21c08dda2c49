import { Failure } from "@toolyard/base";
import { type CatalogTool, type Query, suggest } from "@toolyard/catalog";
import type { Parts } from "../parts.ts";
import type { View } from "../servers/view.ts";

export const MAX_QUERY_LENGTH = 2000;
export const MAX_RESULTS = 100;

/** The search behind every door. It knows only what is in the view's catalog. */
export async function searchTools({ indexes }: Parts, view: View, query: Query): Promise<CatalogTool[]> {
  const { servers } = await view.current();
  const { server } = query;
  if (server !== undefined && !servers.includes(server)) {
    throw new Failure(
      "not_found",
      `No server "${server.slice(0, 200)}" has tools.${suggest(server, servers)}`,
    );
  }
  return (await indexes.of(() => view.catalog)).search(query);
}
