import { type ExpiringEntry, moveFormat1, openOrThrow, type Sealer, type Store } from "@toolyard/store";
import type { Node } from "../../core/servers/state/node.ts";
import { nodesIn } from "./node-store.ts";

/** Format 1 kept all nodes under one key, in the order in which they were added. */
export function moveNodesFromFormat1(store: Store, sealer: Sealer): Promise<void> {
  const nodes = nodesIn(store, sealer);
  async function save({ key, value }: ExpiringEntry): Promise<void> {
    const list: Node[] = JSON.parse(openOrThrow(sealer, value, key));
    for (const [position, node] of list.entries()) await nodes.add({ ...node, createdAt: position });
  }
  return moveFormat1(store, "nodes", [{ prefix: "nodes", save }], ["nodes"]);
}
