import { Failure, messageOf } from "@toolyard/base";
import { type Env, keyOf, type NodeSettings, type Settings } from "@toolyard/config";
import { OPERATOR } from "../../core/identity/authenticator.ts";
import type { Users } from "../../core/identity/users.ts";
import type { SharedList } from "../../core/servers/loading/shared-list.ts";
import type { Node } from "../../core/servers/state/node.ts";
import type { ServerOrNodeEntry } from "../../core/servers/state/server.ts";
import { addressAndTokenOf, digestOf, entryOf } from "./node.ts";

const MAX_NODES = 1000;
const MAX_NODES_EACH = 20;

export type NodeStore = ReturnType<typeof createNodeStore>;

/** The nodes from the settings and from the API. */
export function createNodeStore(
  list: SharedList<Node>,
  settings: Pick<Settings, "nodes">,
  users: Users,
  env: Env,
) {
  /** The settings win where both have a node with the same id. */
  async function entries(): Promise<ServerOrNodeEntry[]> {
    const configured = await Promise.all([...settings.nodes].map(([id, node]) => configuredEntry(id, node)));
    const stored = (await list.read()).filter(({ id }) => !settings.nodes.has(id));
    return [...configured, ...stored.map(entryOf)];
  }

  /** An admin's nodes count only toward the total limit, not the one for each person. */
  function add(node: Node, byAdmin: boolean): Promise<void> {
    return list.change((nodes) => {
      if (nodes.length >= MAX_NODES) throw limitReached(`${MAX_NODES} nodes`);
      const theirs = nodes.filter(({ owner }) => owner.person === node.owner.person);
      if (!byAdmin && theirs.length >= MAX_NODES_EACH)
        throw limitReached(`${MAX_NODES_EACH} nodes for each member`);
      return [...nodes, node];
    });
  }

  function share(node: Node, shared: boolean): Promise<void> {
    checkStored(node);
    return list.change((nodes) => nodes.map((one) => (one.key === node.key ? { ...one, shared } : one)));
  }

  function remove(node: Node): Promise<void> {
    checkStored(node);
    return list.change((nodes) => nodes.filter(({ key }) => key !== node.key));
  }

  async function configuredEntry(
    id: string,
    { url, token, owner, connection: _, shared = true, ...options }: NodeSettings,
  ): Promise<ServerOrNodeEntry> {
    const name = owner ?? OPERATOR;
    const user = (await users.all()).find((candidate) => candidate.name === name);
    const person = name === OPERATOR ? name : (user?.id ?? "");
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

  return { list, entries, add, share, remove };
}

function checkStored({ id, source }: Node): void {
  if (source === "settings")
    throw new Failure("conflict", `Node "${id}" is in config.yaml. Change it there.`);
}

function limitReached(limit: string): Failure {
  return new Failure("conflict", `The limit of ${limit} is reached. Remove one first.`);
}
