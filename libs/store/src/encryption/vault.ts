import type { Store } from "../store.ts";
import { StoreError } from "../store-error.ts";
import { retryOnConflict } from "../update.ts";
import type { Sealer } from "./sealer.ts";

/** A value was sealed with another key. Unlike an outage, this does not pass by itself. */
export class WrongKey extends StoreError {}

/** A `change` function returns this to leave the stored value and its expiry as they are. */
export const UNCHANGED: unique symbol = Symbol("unchanged");

export type Format = Pick<JSON, "parse"> & { stringify(value: unknown): string };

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
    const sealed = await this.#store.get(key);
    return sealed === undefined ? undefined : this.#open(key, sealed);
  }

  write(key: string, value: unknown, ttlMs?: number): Promise<void> {
    return this.#store.set(key, this.#seal(key, value), ttlMs);
  }

  /**
   * Replaces a value atomically, and resolves with the value as it then is. `change` runs again whenever
   * another writer gets in first. It returns `undefined` to delete the value, or `UNCHANGED` to write nothing.
   */
  async change<Value>(
    key: string,
    change: (current: Value | undefined) => Value | undefined | typeof UNCHANGED,
    ttlMs?: number | ((next: Value) => number | undefined),
  ): Promise<Value | undefined> {
    let value: Value | undefined;
    await retryOnConflict(async () => {
      const sealed = await this.#store.get(key);
      value = sealed === undefined ? undefined : this.#open<Value>(key, sealed);
      const next = change(value);
      if (next === UNCHANGED) return true;
      value = next;
      if (next === undefined) return this.#store.compareAndSet(key, sealed, undefined);
      const lifetime = typeof ttlMs === "function" ? ttlMs(next) : ttlMs;
      return this.#store.compareAndSet(key, sealed, this.#seal(key, next), lifetime);
    });
    return value;
  }

  /** Removes the value and returns it. Of several callers at once, only one gets it. */
  async take<Value>(key: string): Promise<Value | undefined> {
    let taken: Value | undefined;
    // A value that is resealed meanwhile is read again, and not taken for another caller's.
    await this.change<Value>(key, (current) => {
      taken = current;
      return current === undefined ? UNCHANGED : undefined;
    });
    return taken;
  }

  #seal(key: string, value: unknown): string {
    return this.#sealer.seal(this.#format.stringify(value), key);
  }

  #open<Value>(key: string, sealed: string): Value {
    return this.#format.parse(openOrThrow(this.#sealer, sealed, key));
  }
}

export function openOrThrow(sealer: Sealer, sealed: string, context: string): string {
  const text = sealer.open(sealed, context);
  if (text !== undefined) return text;
  throw new WrongKey(
    "A stored secret was encrypted with another key. Restore that key, or give it as TOOLYARD_SECRET_KEY_PREVIOUS.",
  );
}
