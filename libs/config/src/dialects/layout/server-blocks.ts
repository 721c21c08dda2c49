import { stringOf } from "@toolyard/base";
import type { Node } from "jsonc-parser";
import { URL_KEYS } from "../../schema/server-schema.ts";
import { type Member, memberOf, membersOf } from "../../syntax/json-tree.ts";
import type { Origin } from "../clients/identify-client.ts";
import { OTHER_URL_KEYS } from "../spellings/target.ts";

/** Servers that are listed together, and what their place in the file says about them. */
export interface ServerBlock extends Origin {
  node: Node;
  servers: Member[];
}

/** Where clients list their servers, with the client if only one uses that place. */
const PLACES: ReadonlyArray<[path: string[], client?: Origin["client"]]> = [
  [["mcpServers"]],
  [["servers"]],
  [["mcp", "servers"]],
  [["mcp.servers"]],
  [["settings", "mcp", "servers"], "vscode"],
  [["customizations", "vscode", "mcp", "servers"], "vscode"],
  [["powers", "mcpServers"], "kiro"],
  [["amp.mcpServers"]],
  [["context_servers"], "zed"],
  [["mcp_servers"]],
];

export function looksLikeServer(node: Node): boolean {
  const command = memberOf(node, "command")?.value;
  if (command && (command.type === "array" || memberOf(command, "path"))) return true;
  // A description has the key too, with its version as the value.
  if (/[^\d.]/.test(stringOf(memberOf(node, "openapi")?.value.value))) return true;
  return ["command", ...URL_KEYS, ...OTHER_URL_KEYS].some(
    (key) => memberOf(node, key)?.value.type === "string",
  );
}

/** Every list of servers in any client's config, in file order. */
export function findServerBlocks(root: Node | undefined): ServerBlock[] {
  if (!root) return [];
  const blocks = [
    ...PLACES.flatMap(([path, client]) => blocksAt(root, path, client && { client })),
    ...opencodeBlocks(root),
    ...membersOf(memberOf(root, "projects")?.value).flatMap(({ key, value }) =>
      blocksAt(value, ["mcpServers"], { client: "claude-code", project: key }),
    ),
  ];
  if (blocks.length > 0) return blocks.sort((one, other) => one.node.offset - other.node.offset);
  // A Claude Code plugin, and a part of a config, have nothing around their servers.
  const servers = namedItems(root).filter(({ value }) => looksLikeServer(value) && !isHook(value));
  return servers.length > 0 ? [{ node: root, servers }] : [];
}

/** Claude Code's settings give a hook and the status line this type. */
export function isHook(node: Node): boolean {
  return memberOf(node, "type")?.value.value === "command";
}

function blocksAt(node: Node, [key, ...rest]: string[], origin?: Origin): ServerBlock[] {
  if (key !== undefined) {
    return membersOf(node).flatMap((member) =>
      member.key === key ? blocksAt(member.value, rest, origin) : [],
    );
  }
  return node.type === "object" || node.type === "array"
    ? [{ ...origin, node, servers: namedItems(node) }]
    : [];
}

/** Gemini CLI and VS Code keep settings under the same key. */
function opencodeBlocks(root: Node): ServerBlock[] {
  const node = memberOf(root, "mcp")?.value;
  const servers = membersOf(node).filter(({ value }) => looksLikeServer(value) || memberOf(value, "enabled"));
  return node && servers.some(({ value }) => looksLikeServer(value))
    ? [{ client: "opencode", node, servers }]
    : [];
}

/** An object's members, or a list's items under their `name`. An item with none gets an empty one, which is refused. */
function namedItems(node: Node): Member[] {
  if (node.type !== "array") return membersOf(node);
  return (node.children ?? []).flatMap((item) => {
    const name = (memberOf(item, "name") ?? memberOf(item, "id"))?.value.value;
    const members = membersOf(item);
    if (name === undefined && members.length > 0 && members.every(({ value }) => looksLikeServer(value))) {
      return members;
    }
    return [{ key: typeof name === "string" ? name : "", property: item, value: item }];
  });
}
