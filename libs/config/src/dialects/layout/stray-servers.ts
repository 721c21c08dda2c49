import type { Node } from "jsonc-parser";
import { type Member, memberOf, membersOf } from "../../syntax/json-tree.ts";
import { isHook, looksLikeServer } from "./server-blocks.ts";

/** Editors describe their language servers and agents with the same keys. */
const OTHER_PROGRAMS = /^(?:agent_servers|language_?servers?|lsp|lspServers|hooks|formatter)$/i;

/** Whatever looks like an MCP server, at any depth, and is not among those that were read. */
export function findStrayServers(root: Node | undefined, read: Member[]): Member[] {
  const known = new Set(read.map(({ value }) => value));
  function visit(member: Member, isLikely: boolean): Member[] {
    const { key, value } = member;
    if (known.has(value) || OTHER_PROGRAMS.test(key) || isHook(value)) return [];
    if (looksLikeServer(value) && (isLikely || mentionsMcp(value))) return [member];
    const holdsServers = isLikely && value.type === "array" ? true : /mcp|servers/i.test(key);
    return childrenOf(member).flatMap((child) => visit(child, holdsServers));
  }
  const top = root ? childrenOf({ key: "", property: root, value: root }) : [];
  return top.flatMap((member) => visit(member, member.value.type === "object"));
}

function childrenOf({ key, value }: Member): Member[] {
  if (value.type !== "array") return membersOf(value);
  return (value.children ?? []).map((item) => {
    const name = memberOf(item, "name")?.value.value;
    return { key: typeof name === "string" ? name : key, property: item, value: item };
  });
}

function mentionsMcp(node: Node): boolean {
  return node.type === "string"
    ? /mcp|modelcontextprotocol/i.test(node.value)
    : (node.children ?? []).some(mentionsMcp);
}
