import { hash } from "node:crypto";
import { messageOf } from "@toolyard/base";
import { type NodeSettings, parseServer } from "@toolyard/config";
import { isAdmin, isPerson, type Principal } from "../access/principal.ts";
import type { Entry } from "../servers/server.ts";

const TUNNEL_DOMAIN = ".tunnel.invalid";

/** A dev box, or a whole gateway, that is mounted. */
export interface Node extends Pick<NodeSettings, "description" | "timeout" | "pin_definitions"> {
  id: string;
  /** Never another node's, so that one which takes up a removed node's id inherits nothing. */
  key: string;
  source: "settings" | "api";
  owner: { person: string; name: string };
  shared: boolean;
  /** What a direct node's routes are under. A reverse node has none. */
  url?: string;
  /** What a direct node is dialled with. */
  token?: string;
  /** Of the token that a reverse node dials with. */
  digest?: string;
}

export function connectionOf({ url }: Node): "direct" | "reverse" {
  return url === undefined ? "reverse" : "direct";
}

/** How a node is reached, given what a person wrote. A reverse node's token is not kept. */
export function reachOf(url: string | undefined, token: string): Pick<Node, "url" | "token" | "digest"> {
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

/** The reverse of `baseUrlOf`, for a reverse node. */
export function keyIn(hostname: string): string {
  return hostname.slice(0, -TUNNEL_DOMAIN.length);
}

/** The node as one of the servers. */
export function entryOf(node: Node): Entry {
  const { id: name, token, description, timeout, pin_definitions } = node;
  const definition = {
    // A mounted gateway would otherwise give a search in place of its tools.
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

/** An AI client's token is its owner's too, but must not be able to do this. */
export function mayManage({ owner }: Node, principal: Principal): boolean {
  return isAdmin(principal) || (owner.person === principal.person && isPerson(principal));
}

export function lastSeen(time: number | undefined): string {
  return time ? `It was last seen at ${new Date(time).toISOString()}.` : "It has never been connected.";
}
