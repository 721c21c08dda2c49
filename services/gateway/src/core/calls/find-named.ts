import { Failure } from "@toolyard/base";
import type { Tool } from "@toolyard/catalog";
import { type Catalog, type CatalogEntry, modelToolNames, type Named, suggest } from "@toolyard/catalog";
import type { View } from "../servers/views/view.ts";

export function findTool(view: View, name: unknown, signal: AbortSignal): Promise<CatalogEntry<Tool>> {
  return findNamed(view, "tool", name, (catalog) => catalog.tools, signal);
}

export function findPrompt(view: View, name: unknown, signal: AbortSignal): Promise<CatalogEntry<Named>> {
  return findNamed(view, "prompt", name, (catalog) => catalog.prompts, signal);
}

async function findNamed<Definition extends Named>(
  view: View,
  noun: string,
  name: unknown,
  pick: (catalog: Catalog) => ReadonlyMap<string, CatalogEntry<Definition>>,
  signal: AbortSignal,
): Promise<CatalogEntry<Definition>> {
  if (typeof name !== "string") throw new Failure("invalid", `The request names no ${noun}.`);
  const entry =
    pick(view.catalog).get(name) ?? (await view.lookUp(name, (catalog) => pick(catalog).get(name), signal));
  if (entry) return entry;
  if (noun === "tool") view.requireNotHeld(name);
  const known = noun === "tool" ? modelToolNames(view.catalog) : pick(view.catalog).keys();
  throw new Failure("not_found", `Unknown ${noun} "${name.slice(0, 200)}".${suggest(name, known)}`);
}
