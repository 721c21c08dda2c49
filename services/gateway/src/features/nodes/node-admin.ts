import { randomBytes } from "node:crypto";
import { Failure } from "@toolyard/base";
import { baseUrlOf, type NodeSettings } from "@toolyard/config";
import type { Store } from "@toolyard/store";
import type { AccessCache } from "../../core/identity/access-cache.ts";
import type { Audit } from "../../core/identity/audit.ts";
import { isAdmin, type Principal, requireScope } from "../../core/identity/principal.ts";
import type { Users } from "../../core/identity/users.ts";
import type { ServerEditor } from "../../core/servers/loading/server-editor.ts";
import type { AcceptedDefinitions } from "../../core/servers/state/accepted-definitions.ts";
import type { Node } from "../../core/servers/state/node.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { deleteManifest } from "../../core/servers/state/stored-manifests.ts";
import type { Views } from "../../core/servers/views/views.ts";
import {
  addressAndTokenOf,
  entryOf,
  hasCommand,
  mayGetCommand,
  mayManage,
  mayShare,
  newNodeToken,
} from "./node.ts";
import type { NodeStore } from "./node-store.ts";
import type { NodePresence } from "./presence.ts";

export interface AddNodeInput extends Omit<NodeSettings, "token"> {
  id: string;
  token?: string;
  commandTools?: string;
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
  onNodeRemoved(id: string, by: Principal): Promise<void>;
}

export type NodeAdmin = ReturnType<typeof createNodeAdmin>;

/** Adds, shares and removes nodes, for those who may. */
export function createNodeAdmin(deps: NodeAdminDeps, nodes: NodeStore, presence: NodePresence) {
  const { users, servers, audit, store, acceptedDefinitions, views, editor, accessCache } = deps;

  /** The nodes that the caller may use or manage. */
  async function list(principal: Principal): Promise<Node[]> {
    const view = await views.open(principal);
    const all = (await nodes.entries()).flatMap(({ node }) => node ?? []);
    return all.filter(
      (node) => mayManage(node, principal) || view.find(node.id)?.entry.node?.key === node.key,
    );
  }

  async function get(principal: Principal, id: string): Promise<Node> {
    const node = (await list(principal)).find((one) => one.id === id);
    if (node) return node;
    throw new Failure("not_found", `There is no node "${id}".`);
  }

  async function getManageable(principal: Principal, id: string): Promise<Node> {
    const node = await get(principal, id);
    if (mayManage(node, principal)) return node;
    throw new Failure("forbidden", "This is for an admin, or for the node's owner with the approve scope.");
  }

  async function add(principal: Principal, input: AddNodeInput): Promise<{ node: Node; token: string }> {
    const { id, url, token: supplied, owner: name = principal.name, connection: _, ...options } = input;
    const shared = input.shared ?? isAdmin(principal);
    // A misled AI client must not add tools, and only an admin may make the gateway dial an address.
    const isOwn = url === undefined && name === principal.name;
    if (!isAdmin(principal)) requireScope(principal, isOwn ? "approve" : "admin");
    if (url !== undefined) baseUrlOf(url, "url");
    else if (supplied !== undefined)
      throw new Failure("invalid", "token: a reverse node is given its token by the hub.");
    const user = name === principal.name ? undefined : await users.getByName(name);
    const owner = { person: user?.id ?? principal.person, name: user?.name ?? name };
    const token = supplied ?? newNodeToken();
    const key = randomBytes(16).toString("hex");
    const node: Node = {
      ...options,
      id,
      key,
      source: "api",
      owner,
      shared,
      ...addressAndTokenOf(url, token),
    };

    await editNodes(async () => {
      const names = [...servers.all(), ...(await nodes.entries())].map((other) => other.name.toLowerCase());
      if (names.includes(id.toLowerCase()))
        throw new Failure("conflict", `The name "${id}" is taken by a server or a node.`);

      await nodes.add(node, isAdmin(principal));
    });
    await audit.recordChange(principal, "node.add", id, { owner: owner.name, shared, url: node.url });
    return { node, token };
  }

  async function share(principal: Principal, id: string, shared: boolean): Promise<Node> {
    const node = await getManageable(principal, id);
    if (shared && !mayShare(node, principal)) {
      throw new Failure("forbidden", `Only ${node.owner.name} can share this node.`);
    }
    await editNodes(() => nodes.change(node, { shared }));
    await audit.recordChange(principal, shared ? "node.share" : "node.unshare", id);
    return { ...node, shared };
  }

  /** Changes what goes into the node's command. A new token cuts off whatever runs with the old one. */
  async function changeCommand(
    principal: Principal,
    id: string,
    { tools, newToken }: { tools?: string; newToken: boolean },
  ): Promise<{ node: Node; token?: string }> {
    const node = await getManageable(principal, id);
    if (!mayGetCommand(node, principal))
      throw new Failure("forbidden", "A direct node's command is for admins.");
    if (!hasCommand(node))
      throw new Failure(
        "conflict",
        `Node "${id}" has no command, because its token was not made by the hub.`,
      );
    const token = newToken ? newNodeToken() : undefined;
    const fields = {
      ...(tools && { commandTools: tools }),
      ...(token && addressAndTokenOf(node.url, token)),
    };
    if (tools || token) await editNodes(() => nodes.change(node, fields));
    if (token) await audit.recordChange(principal, "node.replace-token", id);
    else if (tools) await audit.recordChange(principal, "node.edit", id, { tools });
    return { node: { ...node, ...fields }, token };
  }

  async function remove(principal: Principal, node: Node): Promise<void> {
    const { config } = entryOf(node);
    const fingerprint = servers.nodeByKey(node.key)?.tracker?.fingerprint;
    await editNodes(() => nodes.remove(node));
    await audit.recordChange(principal, "node.remove", node.id);
    await Promise.all([
      deps.onNodeRemoved(node.id, principal),
      presence.forget(node.key),
      config && acceptedDefinitions.forget(config),
      fingerprint && deleteManifest(store, fingerprint),
    ]);
  }

  async function removeAllOf(principal: Principal, person: string): Promise<void> {
    for (const node of await nodes.ownedBy(person)) await remove(principal, node);
  }

  async function editNodes(edit: () => Promise<void>): Promise<void> {
    await editor.editNodes(edit);
    // Who owns and shares a node decides what callers see, so their open streams must be checked again.
    await accessCache.invalidate();
  }

  return { list, get, getManageable, add, share, changeCommand, remove, removeAllOf };
}
