import { isDeepStrictEqual } from "node:util";
import type { Catalog } from "@toolyard/catalog";
import { LIST_KINDS, type ListKind } from "@toolyard/mcp";

/** The answers are cached, because thousands of streams may ask about the same two catalogs. */
const known = new WeakMap<Catalog, WeakMap<Catalog, ListKind[]>>();

/** The lists that differ between two catalogs. */
export function changedLists(before: Catalog, after: Catalog): ListKind[] {
  if (before === after) return [];
  const since = known.get(before) ?? new WeakMap<Catalog, ListKind[]>();
  const kinds =
    since.get(after) ??
    LIST_KINDS.filter((kind) => !isDeepStrictEqual(shown(before)[kind], shown(after)[kind]));
  known.set(before, since.set(after, kinds));
  return kinds;
}

/** A deferred list of tools also shows the servers and their `always_load` tools. */
function shown({ lists, directory, alwaysLoaded }: Catalog): Record<ListKind, unknown> {
  return {
    tools: [lists.tools, directory, alwaysLoaded],
    prompts: lists.prompts,
    resources: [lists.resources, lists.resourceTemplates],
  };
}
