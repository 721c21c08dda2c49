import type { Node } from "jsonc-parser";
import { normalizeKey } from "../errors/key-spelling.ts";
import { fileError, quotePath } from "../errors/problem.ts";
import { URL_KEYS } from "../schema/server-schema.ts";
import { lineFinder, type Member, memberOf, membersOf } from "../syntax/json-tree.ts";
import { parseJson } from "../syntax/parse-json.ts";

const WRAPPER = '{ "mcpServers": { "name": { … } } }';

export interface ServersDocument {
  /** Undefined for a file that is empty, or all comments. */
  root?: Node;
  /** Each `mcpServers`, `servers` or `mcp.servers` object, in file order. */
  blocks: Node[];
  servers: Member[];
}

/** Finds the servers in a file, or throws when its outer shape leaves the user's meaning in doubt. */
export function parseDocument(text: string, file: string): ServersDocument {
  const root = parseJson(text, file);
  if (!root) return { blocks: [], servers: [] };
  const lineAt = lineFinder(text);
  if (root.type !== "object") throw fileError(file, lineAt(root.offset), `must hold an object: ${WRAPPER}`);

  const wrappers = membersOf(root).flatMap(wrappersIn);
  const misshapen = wrappers.find(({ value }) => value.type !== "object");
  if (misshapen) {
    const message = `"${misshapen.key}" must be an object of named servers: ${WRAPPER}`;
    throw fileError(file, lineAt(misshapen.property.offset), message);
  }

  const fault = wrappers.length === 0 ? missingWrapper(root) : undefined;
  if (fault) throw fileError(file, lineAt(fault.node.offset), fault.message);
  const blocks = wrappers.map(({ value }) => value);
  return { root, blocks, servers: blocks.flatMap(membersOf) };
}

export function looksLikeServer(node: Node): boolean {
  return ["command", ...URL_KEYS].some((key) => memberOf(node, key)?.value.type === "string");
}

function wrappersIn(member: Member): Member[] {
  if (member.key === "mcp") return membersOf(member.value).filter(({ key }) => key === "servers");
  return ["mcpServers", "servers", "mcp.servers"].includes(member.key) ? [member] : [];
}

function missingWrapper(root: Node): { node: Node; message: string } | undefined {
  const members = membersOf(root).filter(({ key }) => key !== "$schema");
  const misspelt = members.find(({ key }) => /^(?:mcp)?servers?$/.test(normalizeKey(key)));
  if (misspelt) {
    const message = `${quotePath([misspelt.key])} is not read; write "mcpServers"`;
    return { node: misspelt.property, message };
  }
  if (looksLikeServer(root) || (members.length > 0 && members.every(({ value }) => looksLikeServer(value)))) {
    return { node: root, message: `the "mcpServers" key around the servers is missing; write ${WRAPPER}` };
  }
  return undefined;
}
