import { basename } from "node:path";
import { canonicalJson, objectOf } from "@toolyard/base";
import { type Entry, isTextList, textsIn, without } from "../dialects/entry-texts.ts";
import { splitCommand } from "../dialects/split-command.ts";
import { narrowEntry } from "../dialects/tool-filter.ts";
import { URL_KEYS } from "../schema/server-schema.ts";
import type { ImportedServer } from "./import-entry.ts";

export interface MergedServer extends ImportedServer {
  /** The entries that it stands for. */
  copies: ImportedServer[];
}

/** The same for two entries that run the same program, or reach the same URL, with the same credentials. */
export function identityOf(entry: Entry): string {
  const texts = (values: unknown, fold = (key: string): string => key): Entry =>
    Object.fromEntries(
      Object.entries(objectOf(values)).map(([key, value]) => [
        fold(key),
        JSON.stringify(value).replace(/^"|"$/g, ""),
      ]),
    );
  const url = textsIn(URL_KEYS.map((key) => entry[key]))[0];
  if (url || entry.openapi) {
    const headers = texts(entry.headers, (key) => key.toLowerCase());
    return canonicalJson([
      url?.trim().replace(/\/$/, "") ?? "",
      entry.openapi ?? "",
      headers,
      texts(entry.query),
    ]);
  }
  const line = [...textsIn([entry.command]).flatMap(splitCommand), ...[entry.args ?? []].flat()];
  const words = line.filter(
    (word, index) => !(index === 1 && line[0] === "npx" && (word === "-y" || word === "--yes")),
  );
  return canonicalJson([words, texts(entry.env), entry.cwd ?? "", entry.envFile ?? ""]).replace(
    /\$\{env:/g,
    "${",
  );
}

/**
 * Makes one server of the valid entries that are the same, and gives different servers different names.
 * Entries with different names count as the same only `acrossNames`, since one config may mean to have both.
 */
export function mergeServers(servers: ImportedServer[], acrossNames: boolean): MergedServer[] {
  const groups = new Map<unknown, ImportedServer[]>();
  for (const server of servers) {
    const key = server.error
      ? server
      : JSON.stringify([identityOf(server.definition), acrossNames || server.name]);
    groups.set(key, [...(groups.get(key) ?? []), server]);
  }
  const merged = [...groups.values()].flatMap(([first, ...others]) => (first ? [merge(first, others)] : []));
  const reserved = new Set(merged.map(({ name }) => name));
  const taken = new Set<string>();
  return merged.map((server) => {
    if (server.error) return server;
    const name = taken.has(server.name) ? freeName(server, reserved) : server.name;
    taken.add(name);
    reserved.add(name);
    if (name === server.name) return server;
    return {
      ...server,
      name,
      warnings: [
        ...server.warnings,
        `is renamed, as another server is called ${JSON.stringify(server.name)}`,
      ],
    };
  });
}

/** The result blocks each tool that any copy blocks, and is served if any copy is. */
function merge(first: ImportedServer, others: ImportedServer[]): MergedServer {
  const copies = [first, ...others];
  if (others.length === 0) return { ...first, copies };
  const entries = copies.map(({ definition }) => definition);
  const settings = without(
    Object.assign({}, ...entries.toReversed()),
    "disabled",
    "enabled",
    "disabledTools",
    "args",
    ...URL_KEYS,
  );
  const base = { ...settings, ...without(first.definition, "disabled", "enabled") };
  const filters = entries.map(({ includeTools, excludeTools, disabledTools }) => ({
    include: isTextList(includeTools) ? includeTools : undefined,
    exclude: [...textsIn(excludeTools), ...textsIn(disabledTools)],
  }));
  const disabled = entries.every((entry) => entry.disabled === true || entry.enabled === false);
  const warnings = [...new Set(copies.flatMap((copy) => copy.warnings))];
  return {
    ...first,
    definition: [...filters, { disabled }].reduce(narrowEntry, base),
    warnings: warnings.filter((warning) => disabled || !warning.startsWith("is disabled")),
    copies,
  };
}

function freeName({ name, project, client }: ImportedServer, reserved: Set<string>): string {
  const suffix = (project ? basename(project.replaceAll("\\", "/")) : client)?.replace(/[^\w-]+/g, "-");
  const stem = suffix ? `${name}-${suffix}` : name;
  let free = stem;
  for (let count = 2; reserved.has(free); count++) free = `${stem}-${count}`;
  return free;
}
