import { type Sealer, type Store, Vault } from "@toolyard/store";

/** Changes are announced; this bounds how long an announcement that was lost in an outage can matter. */
const POLL_MS = 5000;

export type SharedList<Item> = ReturnType<typeof createSharedList<Item>>;

/** A sealed list under one key, which every process on the store follows. */
export function createSharedList<Item>(store: Store, sealer: Sealer, key: string) {
  const vault = new Vault(store, sealer);

  async function read(): Promise<Item[]> {
    return (await vault.read<Item[]>(key)) ?? [];
  }

  async function change(change: (items: Item[]) => Item[]): Promise<void> {
    await vault.change<Item[]>(key, (items = []) => change(items));
    await store.publish(key, "");
  }

  /** `onChange` hears of changes at once, and `onPoll` is called when one may have been missed. */
  async function watch(onChange: () => void, onPoll: () => void): Promise<() => void> {
    const unsubscribe = await store.subscribe(key, onChange);
    const poll = setInterval(onPoll, POLL_MS).unref();
    return () => {
      unsubscribe();
      clearInterval(poll);
    };
  }

  return { read, change, watch };
}
