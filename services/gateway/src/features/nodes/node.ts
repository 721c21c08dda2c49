import { hash, randomBytes } from "node:crypto";
import { messageOf } from "@toolyard/base";
import { parseServer } from "@toolyard/config";
import { OPERATOR } from "../../core/identity/authenticator.ts";
import { actsAsPerson, isAdmin, type Principal } from "../../core/identity/principal.ts";
import type { Node } from "../../core/servers/state/node.ts";
import type { ServerOrNodeEntry } from "../../core/servers/state/server.ts";

const TUNNEL_DOMAIN = ".tunnel.invalid";
const TOKEN_PREFIX = "ty_node_";

export function newNodeToken(): string {
  return TOKEN_PREFIX + randomBytes(32).toString("base64url");
}

export function connectionOf({ url }: Node): "direct" | "reverse" {
  return url === undefined ? "reverse" : "direct";
}

/** Turns a URL and a token, as a person gave them, into stored fields. Of a reverse node's, only a digest is kept. */
export function addressAndTokenOf(
  url: string | undefined,
  token: string,
): Pick<Node, "url" | "token" | "digest"> {
  if (url === undefined) return { digest: digestOf(token) };
  // People paste the URL that the node printed.
  return { url: url.replace(/[?#].*/s, "").replace(/(\/mcp)?\/*$/, ""), token };
}

export function digestOf(text: string): string {
  return hash("sha256", text, "hex");
}

export function baseUrlOf({ url, key }: Node): string {
  return url ?? `http://${key}${TUNNEL_DOMAIN}`;
}

/** The key of the reverse node whose `baseUrlOf` has this host name. */
export function nodeKeyOf(hostname: string): string {
  return hostname.slice(0, -TUNNEL_DOMAIN.length);
}

/** The node as one of the servers. */
export function entryOf(node: Node): ServerOrNodeEntry {
  const { id: name, token, description, timeout, pin_definitions } = node;
  const definition = {
    // Without this, a mounted gateway with many tools would list only its search tools.
    url: `${baseUrlOf(node)}/mcp?discovery=eager`,
    headers: token && { Authorization: `Bearer ${token}` },
    oauth: { disabled: true },
    description,
    timeout,
    pin_definitions,
  };
  try {
    const { config } = parseServer(name, definition);
    return { name, definition: undefined, node, config: { ...config, node: connectionOf(node) } };
  } catch (error) {
    return { name, definition: undefined, node, error: messageOf(error) };
  }
}

/** The owner needs the `approve` scope, so that their AI client's token cannot manage the node. */
export function mayManage({ owner }: Node, principal: Principal): boolean {
  return isAdmin(principal) || (owner.person === principal.person && actsAsPerson(principal));
}

/** An admin can stop a reverse node from being shared, but only its owner can share its tools. */
export function mayShare(node: Node, principal: Principal): boolean {
  const isTheirs = node.url !== undefined || [principal.person, OPERATOR].includes(node.owner.person);
  return isTheirs && mayManage(node, principal);
}

/** A node whose token the hub did not make was not started with the hub's command. */
export function hasCommand({ source, token }: Node): boolean {
  return source === "api" && (token === undefined || token.startsWith(TOKEN_PREFIX));
}

/** A direct node's command holds its address, which only admins see. */
export function mayGetCommand(node: Node, principal: Principal): boolean {
  return node.url === undefined ? mayManage(node, principal) : isAdmin(principal);
}

export function lastSeenMessage(time: number | undefined): string {
  return time ? `It was last seen at ${new Date(time).toISOString()}.` : "It has never been connected.";
}
