import { randomBytes } from "node:crypto";
import { Failure } from "@toolyard/base";
import { baseUrlOf, type NodeSettings } from "@toolyard/config";
import { OPERATOR } from "../access/identities.ts";
import { isAdmin, type Principal, requireScope } from "../access/principal.ts";
import type { Parts } from "../parts.ts";
import type { Definitions } from "../servers/definitions.ts";
import { dropOffer } from "../servers/stored-offers.ts";
import { entryOf, mayManage, type Node, reachOf } from "./node.ts";
import type { Nodes } from "./nodes.ts";
import type { Presence } from "./presence.ts";

export interface NodeWish extends Omit<NodeSettings, "token"> {
  id: string;
  token?: string;
}

/** What people do to nodes, and who may do it. */
export class Hub {
  readonly #parts: Parts;
  readonly #nodes: Nodes;
  readonly #definitions: Definitions;
  readonly #presence: Presence;

  constructor(parts: Parts, nodes: Nodes, definitions: Definitions, presence: Presence) {
    this.#parts = parts;
    this.#nodes = nodes;
    this.#definitions = definitions;
    this.#presence = presence;
  }

  /** Those that the caller may use or manage. */
  async list(principal: Principal): Promise<Node[]> {
    const view = await this.#parts.views.open(principal);
    const all = (await this.#nodes.entries()).flatMap(({ node }) => node ?? []);
    return all.filter(
      (node) => mayManage(node, principal) || view.find(node.id)?.entry.node?.key === node.key,
    );
  }

  async get(principal: Principal, id: string): Promise<Node> {
    const node = (await this.list(principal)).find((one) => one.id === id);
    if (node) return node;
    throw new Failure("not_found", `There is no node "${id}".`);
  }

  async managed(principal: Principal, id: string): Promise<Node> {
    const node = await this.get(principal, id);
    if (mayManage(node, principal)) return node;
    throw new Failure("forbidden", "This is for an admin, or for the node's owner with the approve scope.");
  }

  async add(principal: Principal, wish: NodeWish): Promise<{ node: Node; token: string }> {
    const {
      id,
      url,
      token: supplied,
      owner: name = principal.name,
      shared = isAdmin(principal),
      connection: _,
      ...options
    } = wish;
    const { team, servers, audit } = this.#parts;
    // A misled AI client must not add tools, and only an admin may make the gateway dial an address.
    const isOwn = url === undefined && name === principal.name;
    if (!isAdmin(principal)) requireScope(principal, isOwn ? "approve" : "admin");
    if (url !== undefined) baseUrlOf(url, "url");
    else if (supplied !== undefined)
      throw new Failure("invalid", "token: a reverse node is given its token by the hub.");
    const user = name === principal.name ? undefined : await team.users.named(name);
    const owner = { person: user?.id ?? principal.person, name: user?.name ?? name };
    const token = supplied ?? `ty_node_${randomBytes(32).toString("base64url")}`;
    const node: Node = {
      ...options,
      id,
      key: randomBytes(16).toString("hex"),
      source: "api",
      owner,
      shared,
      ...reachOf(url, token),
    };

    await this.#edit(async () => {
      const names = [...servers.all(), ...(await this.#nodes.entries())].map((other) =>
        other.name.toLowerCase(),
      );
      if (names.includes(id.toLowerCase()))
        throw new Failure("conflict", `The name "${id}" is taken by a server or a node.`);

      await this.#nodes.add(node, isAdmin(principal));
    });
    await audit.change(principal, "node.add", id, { owner: owner.name, shared, url: node.url });
    return { node, token };
  }

  async share(principal: Principal, id: string, shared: boolean): Promise<Node> {
    const node = await this.managed(principal, id);
    // An admin can take a node out of others' sight, but its tools are its owner's to give.
    if (shared && node.url === undefined && ![principal.person, OPERATOR].includes(node.owner.person)) {
      throw new Failure("forbidden", `Only ${node.owner.name} can share this node.`);
    }
    await this.#edit(() => this.#nodes.share(node, shared));
    await this.#parts.audit.change(principal, shared ? "node.share" : "node.unshare", id);
    return { ...node, shared };
  }

  async remove(principal: Principal, node: Node): Promise<void> {
    const { servers, store, definitionPins, audit } = this.#parts;
    const { config } = entryOf(node);
    const fingerprint = servers.nodeWith(node.key)?.tracker?.fingerprint;
    await this.#edit(() => this.#nodes.remove(node));
    await audit.change(principal, "node.remove", node.id);
    await Promise.all([
      this.#presence.forget(node.key),
      config && definitionPins.forget(config),
      fingerprint && dropOffer(store, fingerprint),
    ]);
  }

  async removeAllOf(principal: Principal, person: string): Promise<void> {
    for (const node of await this.#nodes.list.read()) {
      if (node.owner.person === person) await this.remove(principal, node);
    }
  }

  async #edit(edit: () => Promise<void>): Promise<void> {
    await this.#definitions.edits.ofNodes(edit);
    // Streams that are open follow their callers' rights, and those depend on who owns a node.
    await this.#parts.team.cache.announce();
  }
}
