import { Failure, messageOf } from "@toolyard/base";
import { type Env, keyOf, type NodeSettings, type Settings } from "@toolyard/config";
import { Collection, type Sealer, type Store, UNCHANGED } from "@toolyard/store";
import { OPERATOR } from "../../core/identity/authenticator.ts";
import type { Users } from "../../core/identity/users.ts";
import type { Node } from "../../core/servers/state/node.ts";
import type { ServerOrNodeEntry } from "../../core/servers/state/server.ts";
import { addressAndTokenOf, digestOf, entryOf } from "./node.ts";

const MAX_NODES = 1000;
const MAX_NODES_EACH = 20;

const CHANNEL = "nodes";

type StoredNode = Node & { createdAt: number };

export function nodesIn(store: Store, sealer: Sealer): Collection<StoredNode, "all" | "owner"> {
  return new Collection<StoredNode, "all" | "owner">(store, {
    name: "nodes",
    sealWith: sealer,
    idOf: ({ key }) => key,
    timeOf: ({ createdAt }) => createdAt,
    indexes: { all: () => "", owner: ({ owner }) => owner.person },
  });
}

export interface NodeStoreDeps {
  store: Store;
  sealer: Sealer;
  settings: Pick<Settings, "nodes">;
  users: Users;
  env: Env;
}

export type NodeStore = ReturnType<typeof createNodeStore>;

/** The nodes from the settings and from the API. Make changes under `ServerEditor.editNodes`, which holds a lock. */
export function createNodeStore({ store, sealer, settings, users, env }: NodeStoreDeps) {
  const nodes = nodesIn(store, sealer);
  let copy = { revision: 0, entries: [] as ServerOrNodeEntry[] };

  /** The settings win where both have a node with the same id. */
  async function entries(): Promise<ServerOrNodeEntry[]> {
    const configured = await Promise.all([...settings.nodes].map(([id, node]) => configuredEntry(id, node)));
    // Every gateway polls this, so the nodes are read only after a change.
    const revision = await nodes.revision();
    if (revision !== copy.revision) copy = { revision, entries: (await nodes.all("all", "")).map(entryOf) };
    return [...configured, ...copy.entries.filter(({ name }) => !settings.nodes.has(name))];
  }

  /** An admin's nodes count only toward the total limit, not the one for each person. */
  async function add(node: Node, byAdmin: boolean): Promise<void> {
    if ((await nodes.count("all", "")) >= MAX_NODES) throw limitReached(`${MAX_NODES} nodes`);
    if (!byAdmin && (await nodes.count("owner", node.owner.person)) >= MAX_NODES_EACH)
      throw limitReached(`${MAX_NODES_EACH} nodes for each member`);
    await nodes.add({ ...node, createdAt: Date.now() });
    await store.publish(CHANNEL, "");
  }

  async function change(node: Node, fields: Partial<Node>): Promise<void> {
    checkStored(node);
    await nodes.change(node.key, (stored) => (stored ? { ...stored, ...fields } : UNCHANGED));
    await store.publish(CHANNEL, "");
  }

  async function remove(node: Node): Promise<void> {
    checkStored(node);
    await nodes.delete(node.key);
    await store.publish(CHANNEL, "");
  }

  async function configuredEntry(
    id: string,
    { url, token, owner, connection: _, shared = true, ...options }: NodeSettings,
  ): Promise<ServerOrNodeEntry> {
    const name = owner ?? OPERATOR;
    const user = await users.findByName(name);
    const person = name === OPERATOR ? name : (user?.name === name && user.id) || "";
    const key = digestOf(`settings ${id}`).slice(0, 32);
    const node: Node = { ...options, id, key, source: "settings", owner: { person, name }, shared, url };
    try {
      const value = keyOf(token, `the token of nodes.${id}`, env);
      if (value === undefined) throw new Error(`the token of nodes.${id} is empty`);
      return entryOf({ ...node, ...addressAndTokenOf(url, value) });
    } catch (error) {
      return { name: id, definition: undefined, node, error: messageOf(error) };
    }
  }

  const ownedBy = (person: string): Promise<Node[]> => nodes.all("owner", person);
  return { entries, ownedBy, channel: CHANNEL, add, change, remove };
}

function checkStored({ id, source }: Node): void {
  if (source === "settings")
    throw new Failure("conflict", `Node "${id}" is in config.yaml. Change it there.`);
}

function limitReached(limit: string): Failure {
  return new Failure("conflict", `The limit of ${limit} is reached. Remove one first.`);
}
