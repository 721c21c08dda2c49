import { isObject, objectOf } from "@toolyard/base";
import type { Node } from "jsonc-parser";
import { adaptEntry, type EntryContext } from "../dialects/clients/adapt-entry.ts";
import { originOfPath } from "../dialects/clients/identify-client.ts";
import { parseDocument } from "../dialects/layout/servers-document.ts";
import { findStrayServers } from "../dialects/layout/stray-servers.ts";
import { filtersOf } from "../dialects/rules/client-rules.ts";
import { respellEntry } from "../dialects/spellings/respell-entry.ts";
import { narrowEntry } from "../dialects/tool-filter.ts";
import { type Finding, formatProblem, isError, type Problem, warningAt } from "../errors/problem.ts";
import { readText, refuseIfBlank } from "../files/read-text.ts";
import type { ServerConfig } from "../schema/server-config.ts";
import { entryValue } from "../syntax/entry-value.ts";
import { lineFinder, type Member, offsetOf, overriddenMembers } from "../syntax/json-tree.ts";
import { parseConfig } from "../syntax/parse-config.ts";
import { checkServer } from "./parse-server.ts";
import { repeatedKeys } from "./repeated-keys.ts";

const DUPLICATE = "is defined again below, and the later entry is used; rename one";
const STRAY =
  'is outside "mcpServers" and is ignored; if it is a server, move it in, or add it with "toolyard mcp import"';

/** `definition` is the entry as written. */
export type ServerEntry =
  | { name: string; definition: unknown; config: ServerConfig }
  | { name: string; definition: unknown; config?: undefined; error: string };

export interface ServersFile {
  entries: ServerEntry[];
  problems: Problem[];
}

interface Source extends EntryContext {
  text: string;
  file: string;
  lineAt: (offset: number) => number;
}

/** Undefined when the file does not exist. */
export async function readServers(file: string, isReload = false): Promise<ServersFile | undefined> {
  const text = await readText(file);
  if (isReload) refuseIfBlank(text, file, '{ "mcpServers": {} }');
  return text === undefined ? undefined : parseServers(text, file, await parseConfig(text, file));
}

/** Throws only when the file as a whole is unreadable. A bad entry is returned with its error. */
export function parseServers(text: string, file: string, tree?: Node): ServersFile {
  const { root, blocks, servers, foreign } = parseDocument(text, file, tree);
  const { env } = process;
  const origin = { ...originOfPath(file, env), ...(foreign?.client && { client: foreign.client }) };
  const config = objectOf(root && entryValue(root, text));
  const source = { ...origin, config, env, text, file, lineAt: lineFinder(text) };
  const overridden = overriddenMembers(servers);
  const ignored = new Set(overridden);
  const effective = servers.filter((server) => !ignored.has(server));
  const parsed = effective.map((server) => parseEntry(server, source));
  const strays = findStrayServers(root, servers);

  const problems = [
    ...parsed.flatMap((result) => result.problems),
    ...overridden.map((server) => locate(warningAt([], DUPLICATE), server, source)),
    ...strays.map((server) => locate(warningAt([], STRAY), server, source)),
  ];
  if (blocks.length === 0 && servers.length === 0) {
    problems.push({ severity: "warning", file, message: 'defines no servers; list them under "mcpServers"' });
  }
  problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  return { entries: parsed.map((result) => result.entry), problems };
}

function parseEntry(server: Member, source: Source): { entry: ServerEntry; problems: Problem[] } {
  const name = server.key;
  const definition = entryValue(server.value, source.text);
  const findings: Finding[] = [];
  const checked = checkServer(name, meaningOf(name, definition, source, findings));
  findings.push(...checked.findings, ...repeatedKeys(server.value, []));
  const config = findings.some(isError) ? undefined : checked.config;

  const problems = findings.map((finding) => locate(finding, server, source));
  if (!config) {
    const error = problems.filter(isError).map(formatProblem).join("\n");
    return { entry: { name, definition, error }, problems };
  }
  return { entry: { name, definition, config }, problems };
}

/** In another client's file an entry means what it does to that client. Anywhere else its values are Toolyard's. */
function meaningOf(name: string, written: unknown, source: Source, findings: Finding[]): unknown {
  if (!isObject(written)) return written;
  const isForeign = source.client !== undefined && source.client !== "toolyard";
  const entry = isForeign ? adaptEntry(written, source, findings) : respellEntry(written);
  return filtersOf(name, [source.config], undefined, findings).reduce(narrowEntry, entry);
}

function locate({ severity, path, message }: Finding, server: Member, { file, lineAt }: Source): Problem {
  return { severity, file, line: lineAt(offsetOf(server, path)), server: server.key, message };
}
