import type { Sealer } from "./sealer.ts";
import type { Store } from "./store.ts";
import { StoreError } from "./store-error.ts";
import { update } from "./update.ts";

/** As opposed to an outage, this does not pass by itself. */
export class WrongKey extends StoreError {}

type Format = Pick<JSON, "parse"> & { stringify(value: unknown): string };

/** JSON values in the store, each sealed to its key. One that cannot be opened is an error, never absent. */
export class Vault {
  readonly #store: Store;
  readonly #sealer: Sealer;
  readonly #format: Format;

  constructor(store: Store, sealer: Sealer, format: Format = JSON) {
    this.#format = format;
    this.#store = store;
    this.#sealer = sealer;
  }

  async read<Value>(key: string): Promise<Value | undefined> {
    return this.#open(key, await this.#store.get(key));
  }

  write(key: string, value: unknown, ttlMs?: number): Promise<void> {
    return this.#store.set(key, this.#seal(key, value), ttlMs);
  }

  /** Atomic, as `update` is. Giving nothing deletes the value. Resolves with what was written. */
  async change<Value>(
    key: string,
    change: (current: Value | undefined) => Value | undefined,
    ttlMs?: number,
  ): Promise<Value | undefined> {
    let next: Value | undefined;
    const reseal = (sealed: string | undefined): string | undefined => {
      next = change(this.#open(key, sealed));
      return next === undefined ? undefined : this.#seal(key, next);
    };
    await update(this.#store, key, reseal, ttlMs);
    return next;
  }

  /** Removes the value, and gives it to one caller alone. */
  async take<Value>(key: string): Promise<Value | undefined> {
    const sealed = await this.#store.get(key);
    const value = this.#open<Value>(key, sealed);
    return sealed && (await this.#store.compareAndSet(key, sealed, undefined)) ? value : undefined;
  }

  #seal(key: string, value: unknown): string {
    return this.#sealer.seal(this.#format.stringify(value), key);
  }

  #open<Value>(key: string, sealed: string | undefined): Value | undefined {
    if (sealed === undefined) return undefined;
    const text = this.#sealer.open(sealed, key);
    if (text !== undefined) return this.#format.parse(text);
    throw new WrongKey(
      "A stored secret was encrypted with another key. Restore that key, or give it as TOOLYARD_SECRET_KEY_PREVIOUS.",
    );
  }
}
