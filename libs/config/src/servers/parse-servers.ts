import type { Node } from "jsonc-parser";
import { looksLikeServer, parseDocument } from "../dialects/servers-document.ts";
import {
  type Finding,
  formatProblem,
  isError,
  type Problem,
  quotePath,
  warningAt,
} from "../errors/problem.ts";
import { readText, refuseIfBlank } from "../files/read-text.ts";
import type { ServerConfig } from "../schema/server-config.ts";
import { entryValue } from "../syntax/entry-value.ts";
import {
  lineFinder,
  type Member,
  memberOf,
  membersOf,
  offsetOf,
  overriddenMembers,
} from "../syntax/json-tree.ts";
import { checkServer } from "./parse-server.ts";

const DUPLICATE = "is defined again below, and the later entry is used; rename one";
const STRAY = 'is outside "mcpServers" and is ignored; if it is a server, move it in';

/** `definition` is the entry as written. */
export type ServerEntry =
  | { name: string; definition: unknown; config: ServerConfig }
  | { name: string; definition: unknown; config?: undefined; error: string };

export interface ServersFile {
  entries: ServerEntry[];
  problems: Problem[];
}

interface Source {
  text: string;
  file: string;
  root?: Node;
  lineAt: (offset: number) => number;
}

/** Undefined when the file does not exist. */
export async function readServers(file: string, isReload = false): Promise<ServersFile | undefined> {
  const text = await readText(file);
  if (isReload) refuseIfBlank(text, file, '{ "mcpServers": {} }');
  return text === undefined ? undefined : parseServers(text, file);
}

/** Throws only when the file as a whole is unreadable. A bad entry is returned with its error. */
export function parseServers(text: string, file: string): ServersFile {
  const { root, blocks, servers } = parseDocument(text, file);
  const source = { text, file, root, lineAt: lineFinder(text) };
  const overridden = overriddenMembers(servers);
  const ignored = new Set(overridden);
  const effective = servers.filter((server) => !ignored.has(server));
  const parsed = effective.map((server) => parseEntry(server, source));
  const strays = membersOf(root).filter(({ value }) => looksLikeServer(value) && !blocks.includes(value));

  const problems = [
    ...parsed.flatMap((result) => result.problems),
    ...overridden.map((server) => locate(warningAt([], DUPLICATE), server, source)),
    ...strays.map((server) => locate(warningAt([], STRAY), server, source)),
  ];
  if (blocks.length === 0) {
    problems.push({ severity: "warning", file, message: 'defines no servers; list them under "mcpServers"' });
  }
  problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  return { entries: parsed.map((result) => result.entry), problems };
}

function parseEntry(server: Member, source: Source): { entry: ServerEntry; problems: Problem[] } {
  const name = server.key;
  const definition = entryValue(server.value, source.text);
  const { config, findings } = checkServer(name, definition);
  findings.push(...repeatedKeys(server.value, []));
  const switchedOff = isSwitchedOff(name, source.root);
  if (switchedOff) findings.push(warningAt([], 'is disabled by "mcp.allowed" or "mcp.excluded"'));

  const problems = findings.map((finding) => locate(finding, server, source));
  if (!config) {
    const error = problems.filter(isError).map(formatProblem).join("\n");
    return { entry: { name, definition, error }, problems };
  }
  const disabled = config.disabled || switchedOff;
  return { entry: { name, definition, config: { ...config, disabled } }, problems };
}

function locate({ severity, path, message }: Finding, server: Member, { file, lineAt }: Source): Problem {
  return { severity, file, line: lineAt(offsetOf(server, path)), server: server.key, message };
}

function repeatedKeys(node: Node, path: string[]): Finding[] {
  const members = membersOf(node);
  const repeated = overriddenMembers(members).map(({ key }) => [...path, key]);
  return [
    ...repeated.map((at) => warningAt(at, `${quotePath(at)} appears twice, and only this one is used`)),
    ...members.flatMap(({ key, value }) => repeatedKeys(value, [...path, key])),
  ];
}

/** Gemini CLI switches servers off from outside their entries. */
function isSwitchedOff(name: string, root: Node | undefined): boolean {
  const mcp = memberOf(root, "mcp")?.value;
  const allowed = memberOf(mcp, "allowed")?.value.children?.map((item) => item.value);
  const excluded = memberOf(mcp, "excluded")?.value.children?.map((item) => item.value);
  return allowed?.includes(name) === false || excluded?.includes(name) === true;
}
