import { randomBytes } from "node:crypto";
import { Failure } from "@toolyard/base";
import { baseUrlOf, type NodeSettings } from "@toolyard/config";
import type { Store } from "@toolyard/store";
import type { AccessCache } from "../../core/identity/access-cache.ts";
import type { Audit } from "../../core/identity/audit.ts";
import { OPERATOR } from "../../core/identity/authenticator.ts";
import { isAdmin, type Principal, requireScope } from "../../core/identity/principal.ts";
import type { Users } from "../../core/identity/users.ts";
import type { ServerEditor } from "../../core/servers/loading/server-editor.ts";
import type { AcceptedDefinitions } from "../../core/servers/state/accepted-definitions.ts";
import type { Node } from "../../core/servers/state/node.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { deleteManifest } from "../../core/servers/state/stored-manifests.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { addressAndTokenOf, entryOf, mayManage } from "./node.ts";
import type { NodeStore } from "./node-store.ts";
import type { NodePresence } from "./presence.ts";

export interface AddNodeInput extends Omit<NodeSettings, "token"> {
  id: string;
  token?: string;
}

export interface NodeAdminDeps {
  store: Store;
  users: Users;
  accessCache: AccessCache;
  servers: Servers;
  views: Views;
  editor: ServerEditor;
  acceptedDefinitions: AcceptedDefinitions;
  audit: Audit;
}

/** Adds, shares and removes nodes, for those who may. */
export class NodeAdmin {
  readonly #deps: NodeAdminDeps;
  readonly #nodes: NodeStore;
  readonly #presence: NodePresence;

  constructor(deps: NodeAdminDeps, nodes: NodeStore, presence: NodePresence) {
    this.#deps = deps;
    this.#nodes = nodes;
    this.#presence = presence;
  }

  /** The nodes that the caller may use or manage. */
  async list(principal: Principal): Promise<Node[]> {
    const view = await this.#deps.views.open(principal);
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

  async getManageable(principal: Principal, id: string): Promise<Node> {
    const node = await this.get(principal, id);
    if (mayManage(node, principal)) return node;
    throw new Failure("forbidden", "This is for an admin, or for the node's owner with the approve scope.");
  }

  async add(principal: Principal, input: AddNodeInput): Promise<{ node: Node; token: string }> {
    const {
      id,
      url,
      token: supplied,
      owner: name = principal.name,
      shared = isAdmin(principal),
      connection: _,
      ...options
    } = input;
    const { users, servers, audit } = this.#deps;
    // A misled AI client must not add tools, and only an admin may make the gateway dial an address.
    const isOwn = url === undefined && name === principal.name;
    if (!isAdmin(principal)) requireScope(principal, isOwn ? "approve" : "admin");
    if (url !== undefined) baseUrlOf(url, "url");
    else if (supplied !== undefined)
      throw new Failure("invalid", "token: a reverse node is given its token by the hub.");
    const user = name === principal.name ? undefined : await users.getByName(name);
    const owner = { person: user?.id ?? principal.person, name: user?.name ?? name };
    const token = supplied ?? `ty_node_${randomBytes(32).toString("base64url")}`;
    const node: Node = {
      ...options,
      id,
      key: randomBytes(16).toString("hex"),
      source: "api",
      owner,
      shared,
      ...addressAndTokenOf(url, token),
    };

    await this.#edit(async () => {
      const names = [...servers.all(), ...(await this.#nodes.entries())].map((other) =>
        other.name.toLowerCase(),
      );
      if (names.includes(id.toLowerCase()))
        throw new Failure("conflict", `The name "${id}" is taken by a server or a node.`);

      await this.#nodes.add(node, isAdmin(principal));
    });
    await audit.recordChange(principal, "node.add", id, { owner: owner.name, shared, url: node.url });
    return { node, token };
  }

  async share(principal: Principal, id: string, shared: boolean): Promise<Node> {
    const node = await this.getManageable(principal, id);
    // An admin can stop a node from being shared, but only its owner can share its tools.
    if (shared && node.url === undefined && ![principal.person, OPERATOR].includes(node.owner.person)) {
      throw new Failure("forbidden", `Only ${node.owner.name} can share this node.`);
    }
    await this.#edit(() => this.#nodes.share(node, shared));
    await this.#deps.audit.recordChange(principal, shared ? "node.share" : "node.unshare", id);
    return { ...node, shared };
  }

  async remove(principal: Principal, node: Node): Promise<void> {
    const { servers, store, acceptedDefinitions, audit } = this.#deps;
    const { config } = entryOf(node);
    const fingerprint = servers.nodeByKey(node.key)?.tracker?.fingerprint;
    await this.#edit(() => this.#nodes.remove(node));
    await audit.recordChange(principal, "node.remove", node.id);
    await Promise.all([
      this.#presence.forget(node.key),
      config && acceptedDefinitions.forget(config),
      fingerprint && deleteManifest(store, fingerprint),
    ]);
  }

  async removeAllOf(principal: Principal, person: string): Promise<void> {
    for (const node of await this.#nodes.list.read()) {
      if (node.owner.person === person) await this.remove(principal, node);
    }
  }

  async #edit(edit: () => Promise<void>): Promise<void> {
    await this.#deps.editor.editNodes(edit);
    // Who owns and shares a node decides what callers see, so their open streams must be checked again.
    await this.#deps.accessCache.invalidate();
  }
}
