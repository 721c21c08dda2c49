import { matchesAny } from "@toolyard/base/wildcard";
import { type Entry, isTextList } from "./entry-texts.ts";

/** What a client withholds of one server. */
export interface ToolFilter {
  disabled?: boolean;
  /** When present, only these tools are served. */
  include?: string[];
  exclude?: string[];
}

/** The entry, serving no more than both it and the filter allow. A malformed key of its own is left to be refused. */
export function narrowEntry(entry: Entry, { disabled, include, exclude = [] }: ToolFilter): Entry {
  const narrowed = { ...entry };
  const [included, excluded] = [entry.includeTools ?? ["*"], entry.excludeTools ?? []];
  if (disabled) narrowed.disabled = true;
  if (include && !include.includes("*") && isTextList(included)) {
    narrowed.includeTools = [...new Set([...coveredBy(include, included), ...coveredBy(included, include)])];
  }
  if (exclude.length > 0 && isTextList(excluded)) {
    narrowed.excludeTools = [...new Set([...excluded, ...exclude])];
  }
  return narrowed;
}

function coveredBy(names: string[], patterns: string[]): string[] {
  return names.filter((name) => matchesAny(patterns, name));
}
