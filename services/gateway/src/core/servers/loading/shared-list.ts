import { type Sealer, type Store, Vault } from "@toolyard/store";

/** Changes are announced; this bounds how long an announcement that was lost in an outage can matter. */
const POLL_MS = 5000;

/** A sealed list under one key, which every process on the store follows. */
export class SharedList<Item> {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #key: string;

  constructor(store: Store, sealer: Sealer, key: string) {
    this.#store = store;
    this.#vault = new Vault(store, sealer);
    this.#key = key;
  }

  async read(): Promise<Item[]> {
    return (await this.#vault.read<Item[]>(this.#key)) ?? [];
  }

  async change(change: (items: Item[]) => Item[]): Promise<void> {
    await this.#vault.change<Item[]>(this.#key, (items = []) => change(items));
    await this.#store.publish(this.#key, "");
  }

  /** `onChange` hears of changes at once, and `onPoll` is called when one may have been missed. */
  async watch(onChange: () => void, onPoll: () => void): Promise<() => void> {
    const unsubscribe = await this.#store.subscribe(this.#key, onChange);
    const poll = setInterval(onPoll, POLL_MS).unref();
    return () => {
      unsubscribe();
      clearInterval(poll);
    };
  }
}
