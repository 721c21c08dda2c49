import type { Node } from "jsonc-parser";
import { normalizeKey } from "../../errors/key-spelling.ts";
import { fileError, quotePath } from "../../errors/problem.ts";
import { lineFinder, type Member, membersOf } from "../../syntax/json-tree.ts";
import { isToml } from "../../syntax/parse-config.ts";
import { parseJson } from "../../syntax/parse-json.ts";
import { findServerBlocks, looksLikeServer, type ServerBlock } from "./server-blocks.ts";

const WRAPPER = '{ "mcpServers": { "name": { … } } }';

export interface ServersDocument {
  /** Undefined for a file that is empty, or all comments. */
  root?: Node;
  /** Each `mcpServers`, `servers` or `mcp.servers` object, in file order. */
  blocks: Node[];
  servers: Member[];
  /** The servers of a file that has only another client's layout, which Toolyard reads and does not edit. */
  foreign?: ServerBlock;
}

/** Finds the servers in a file, or throws when its outer shape leaves the user's meaning in doubt. */
export function parseDocument(text: string, file: string, root = parseJson(text, file)): ServersDocument {
  if (!root) return { blocks: [], servers: [] };
  const lineAt = lineFinder(text);
  if (root.type !== "object") throw fileError(file, lineAt(root.offset), `must hold an object: ${WRAPPER}`);

  const wrappers = membersOf(root).flatMap(wrappersIn);
  const misshapen = wrappers.find(({ value }) => value.type !== "object");
  if (misshapen) {
    const message = `"${misshapen.key}" must be an object of named servers: ${WRAPPER}${misshapen.value.type === "array" ? '; "toolyard mcp import" reads a list' : ""}`;
    throw fileError(file, lineAt(misshapen.property.offset), message);
  }

  const foreign = wrappers.length === 0 ? foreignBlock(root, text, file) : undefined;
  if (foreign) return { root, blocks: [], servers: foreign.servers, foreign };
  const fault = wrappers.length === 0 ? missingWrapper(root) : undefined;
  if (fault) throw fileError(file, lineAt(fault.node.offset), fault.message);
  const blocks = wrappers.map(({ value }) => value);
  return { root, blocks, servers: blocks.flatMap(membersOf) };
}

function wrappersIn(member: Member): Member[] {
  if (member.key === "mcp") return membersOf(member.value).filter(({ key }) => key === "servers");
  return ["mcpServers", "servers", "mcp.servers"].includes(member.key) ? [member] : [];
}

/** The servers in a config of Codex, Zed or opencode, or of a Claude Code plugin. */
function foreignBlock(root: Node, text: string, file: string): ServerBlock | undefined {
  const blocks = findServerBlocks(root);
  if (isToml(text, file)) return { node: root, servers: [], ...blocks[0], client: "codex" };
  return blocks.find(({ client, node }) =>
    node === root ? /(?:^|[/\\])\.mcp\.json$/.test(file) : client === "zed" || client === "opencode",
  );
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
