import { setImmediate } from "node:timers/promises";
import { retryOnConflict } from "../update.ts";
import {
  type Block,
  type BlockStore,
  conditionsOf,
  entriesIn,
  isClosedTo,
  repack,
  termsOf,
} from "./blocks.ts";
import { counterUpdatesOf } from "./counters.ts";
import { type AuditEntry, type AuditQuery, idRangeOf, selectEntries } from "./entry.ts";
import type { StoreAudit } from "./ports.ts";

const BLOCKS_A_READ = 8;

/** The audit log as compressed blocks, with an index from each value to the blocks that have it. */
export function createBlockStorage(store: BlockStore): StoreAudit["storage"] {
  /** Adds those of the sorted entries that belong in the same block as the newest, and returns the rest. */
  async function addNewest(sorted: AuditEntry[], id: string): Promise<AuditEntry[]> {
    let rest = sorted;
    await retryOnConflict(async () => {
      const old = await store.blockFor(id);
      const first = old ? sorted.findIndex((entry) => entry.id >= old.key) : 0;
      rest = sorted.slice(0, first);
      const added = sorted.slice(first);
      const kept = old && isClosedTo(old, added[0]?.id ?? "") ? [old] : [];
      const opened = kept.length > 0 ? undefined : old;
      const stored = opened ? entriesIn(opened.body) : [];
      const known = new Set(stored.map((entry) => entry.id));
      const fresh = added.filter((entry) => !known.has(entry.id) && known.add(entry.id));
      if (fresh.length === 0) return true;
      const packed = repack(opened, stored, [...stored, ...fresh].sort(byId));
      packed.blocks.unshift(...kept);
      return store.change({ id, old, ...packed, counters: counterUpdatesOf(fresh) });
    });
    return rest;
  }

  /** If another writer has changed the block, this does nothing, and the caller finds the block again. */
  async function shrink(old: Block, stored: AuditEntry[], kept: AuditEntry[]): Promise<void> {
    await store.change({ id: old.key, old, ...repack(old, stored, kept), counters: [] });
  }

  /** Like `keysBefore`, for any of the terms. It ends where the first of their lists does, so it skips no key. */
  async function keysWithAny(terms: string[], before: string): Promise<string[]> {
    const lists = await Promise.all(terms.map((term) => store.keysBefore(term, before)));
    const end =
      lists
        .flatMap((list) => list.slice(-1))
        .sort()
        .at(-1) ?? "";
    return [...new Set(lists.flat())]
      .filter((key) => key >= end)
      .sort()
      .reverse();
  }

  /** The next few blocks that may hold a match, and the key down to which the search has then come. */
  async function findKeys(terms: string[][], before: string): Promise<{ keys: string[]; reached?: string }> {
    const lists = await Promise.all(terms.map((anyOf) => keysWithAny(anyOf, before)));
    const [first = []] = lists;
    if (lists.some((list) => list.length === 0)) return { keys: [] };
    const keys = first.filter((key) => lists.every((list) => list.includes(key))).slice(0, BLOCKS_A_READ);
    const ends = lists.map((list) => list.at(-1)).sort();
    return { keys, reached: keys.length === BLOCKS_A_READ ? keys.at(-1) : ends.at(-1) };
  }

  async function* read(query: AuditQuery): AsyncGenerator<{ entries: AuditEntry[]; cursor: string }> {
    const terms = termsOf(query);
    const texts = conditionsOf(query).map(([, values]) => values.map((value) => JSON.stringify(value)));
    const client = query.client && JSON.stringify(query.client.toLowerCase()).slice(1, -1);
    const mayMatch = (line: string): boolean =>
      texts.every((anyOf) => anyOf.some((text) => line.includes(text))) &&
      (!client || line.toLowerCase().includes(client));
    let [low, high] = idRangeOf(query);
    const isInRange = ({ id }: AuditEntry): boolean => id > low && id < high;
    while (high > low) {
      const { keys, reached } = await findKeys(terms, high);
      if (reached === undefined) return;
      const bodies = await store.bodiesOf(keys);
      // A block that was split meanwhile has given some of its entries to a key that is not in the list.
      if ((await findKeys(terms, high)).keys.join() !== keys.join()) continue;
      for (const [index, key] of keys.entries()) {
        const body = bodies[index];
        const entries = body ? entriesIn(body, mayMatch).filter(isInRange) : [];
        yield { entries: selectEntries(entries, query).reverse(), cursor: key };
        if (key < low) return;
        await setImmediate();
      }
      high = reached;
      if (keys.length > 0) continue;
      yield { entries: [], cursor: reached };
      await setImmediate();
    }
  }

  return {
    read,
    readCounters: store.readCounters,
    readTotals: store.readTotals,
    deleteCounters: store.deleteCounters,
    async add(entries) {
      let rest = entries.toSorted(byId);
      for (let newest = rest.at(-1); newest; newest = rest.at(-1)) {
        rest = await addNewest(rest, newest.id);
        if (rest.length > 0) await setImmediate();
      }
    },
    async deleteEntries(time) {
      const block = await store.oldestBlock();
      const stored = block ? entriesIn(block.body) : [];
      const kept = stored.filter((entry) => entry.time >= time);
      if (!block || kept.length === stored.length) return false;
      await shrink(block, stored, kept);
      return true;
    },
    async oldestBatch() {
      const block = await store.oldestBlock();
      if (!block) return undefined;
      const entries = entriesIn(block.body);
      return { entries, remove: () => shrink(block, entries, []) };
    },
  };
}

function byId(a: AuditEntry, b: AuditEntry): number {
  return a.id < b.id ? -1 : 1;
}
