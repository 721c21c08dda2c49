import { isObject, stringOf } from "@toolyard/base";
import { normalizeKey } from "../../errors/key-spelling.ts";
import { isKnownKey } from "../../schema/server-schema.ts";
import { type Entry, isTextList, without } from "../entry-texts.ts";
import { narrowEntry, type ToolFilter } from "../tool-filter.ts";

// These are matched against `normalizeKey(key)`. "allowTools" is left out, as some clients mean "do not ask" by it.
const INCLUDES = /^(?:included?|enabled|allowed)?tools$/;
const EXCLUDES = /^(?:excluded?|disabled|blocked|denied|deny)tools$/;
const SWITCHES_ON = /^(?:is)?(?:active|enabled)$/;
const SWITCHES_OFF = /^(?:is)?disabled$/;

/** Turns other clients' switches and tool filters into `disabled`, `includeTools` and `excludeTools`. */
export function respellRestrictions(written: Entry): Entry {
  const { rest, filters } = takeFilters(written, isKnownKey);
  if (!isObject(rest.options)) return filters.reduce(narrowEntry, rest);
  // mcp-proxy keeps them under "options".
  const nested = takeFilters(rest.options, () => false);
  const isEmptied = Object.keys(nested.rest).length === 0;
  const entry = isEmptied ? without(rest, "options") : { ...rest, options: nested.rest };
  return [...filters, ...nested.filters].reduce(narrowEntry, entry);
}

function takeFilters(entry: Entry, isOwn: (key: string) => boolean): { rest: Entry; filters: ToolFilter[] } {
  const found = Object.entries(entry).flatMap(([key, value]) => {
    const filter = isOwn(key) ? undefined : filterOf(normalizeKey(key), value);
    return filter ? [{ key, filter }] : [];
  });
  return { rest: without(entry, ...found.map(({ key }) => key)), filters: found.map(({ filter }) => filter) };
}

function filterOf(key: string, value: unknown): ToolFilter | undefined {
  if (typeof value === "boolean" && SWITCHES_ON.test(key)) return { disabled: !value };
  if (typeof value === "boolean" && SWITCHES_OFF.test(key)) return { disabled: value };
  if (isTextList(value) && INCLUDES.test(key)) return { include: value };
  if (isTextList(value) && EXCLUDES.test(key)) return { exclude: value };
  return key === "toolfilter" && isObject(value) ? toolFilterOf(value) : undefined;
}

/** mcp-proxy writes a mode and a list, and OpenClaw a list of either kind. */
function toolFilterOf({ mode, list, include, exclude = [], ...unknown }: Entry): ToolFilter | undefined {
  if (Object.keys(unknown).length > 0 || !isTextList(exclude)) return undefined;
  if (mode === undefined && list === undefined) {
    return include === undefined || isTextList(include) ? { include, exclude } : undefined;
  }
  if (!isTextList(list) || include !== undefined) return undefined;
  const kind = stringOf(mode).toLowerCase();
  if (kind === "allow") return { include: list, exclude };
  return kind === "block" ? { exclude: [...list, ...exclude] } : undefined;
}
