import { setImmediate } from "node:timers/promises";
import { withLock } from "./lock.ts";
import type { ExpiringEntry, Store } from "./store.ts";

export const FORMAT_VERSION = 2;

/** An adapter sets this entry when it upgrades a store from format 1, whose records have yet to be moved. */
export const WAS_FORMAT_1 = "format-1";

/** A process of format 1 fails on this value, where it would find no value and write a new one. */
const TOMBSTONE = "Moved by format 2.";

/** Another replica may be moving a large store. */
const WAIT_MS = 30 * 60_000;

interface Move {
  /** The entries to move, and then delete. */
  prefix: string;
  /**
   * Saves one entry in its new place, and may be given it again after an interruption. It resolves to
   * false if it cannot open the entry, which then stays for a later start with the right key.
   */
  save?(entry: ExpiringEntry): Promise<unknown>;
}

/**
 * Moves the entries in which format 1 kept one kind of record, once for each store. Only one process
 * moves at a time, and the others wait for it. `tombstones` are keys that format 1 reads before it writes
 * such a record. They stop an old replica that was cut off from the store during the upgrade.
 */
export async function moveFormat1(
  store: Store,
  name: string,
  moves: Move[],
  tombstones: string[] = [],
): Promise<void> {
  const doneKey = `${WAS_FORMAT_1}:${name}`;
  const isDone = async (): Promise<boolean> => (await store.get(doneKey)) !== undefined;
  if ((await store.get(WAS_FORMAT_1)) === undefined || (await isDone())) return;

  let isComplete = true;
  async function moveEntry(entry: ExpiringEntry, { save }: Move): Promise<void> {
    if (entry.value === TOMBSTONE) return;
    if ((await save?.(entry)) === false) isComplete = false;
    else await store.delete(entry.key);
  }
  async function moveAll(): Promise<void> {
    if (await isDone()) return;
    for (const move of moves) {
      for await (const batch of store.scan(move.prefix)) {
        await Promise.all(batch.map((entry) => moveEntry(entry, move)));
        // SQLite answers at once, and the lock's renewal needs a turn.
        await setImmediate();
      }
    }
    for (const key of tombstones) await store.set(key, TOMBSTONE);
    if (isComplete) await store.set(doneKey, "moved");
  }
  await withLock(store, doneKey, moveAll, { waitMs: WAIT_MS });
}
