import { hash } from "node:crypto";
import { truncate } from "@toolyard/base";
import type { Catalog } from "./catalog.ts";

/** With the prefix that it adds, a name of this length fits the limit of every known client. */
const MAX_LENGTH = 50;
const DIGEST_LENGTH = 6;
const SHORTENED = new RegExp(`^.{${MAX_LENGTH - DIGEST_LENGTH - 2},}_[\\da-f]{${DIGEST_LENGTH}}$`, "s");

const fullNames = new WeakMap<Catalog, Map<string, string>>();

/** The name for a client that would otherwise cut it, and so could confuse it with another. */
export function shortNameOf(name: string): string {
  if (name.length <= MAX_LENGTH) return name;
  const digest = hash("sha256", name, "hex").slice(0, DIGEST_LENGTH);
  return `${truncate(name, MAX_LENGTH - DIGEST_LENGTH - 1)}_${digest}`;
}

export function mightBeShortName(name: string): boolean {
  return name.length <= MAX_LENGTH && SHORTENED.test(name);
}

/** Undoes `shortNameOf`. Any other name comes back as it is. */
export function fullNameOf(catalog: Catalog, name: string): string {
  if (catalog.tools.has(name) || !mightBeShortName(name)) return name;
  const byShortName =
    fullNames.get(catalog) ?? new Map([...catalog.tools.keys()].map((full) => [shortNameOf(full), full]));
  fullNames.set(catalog, byShortName);
  return byShortName.get(name) ?? name;
}
