/**
 * A map for what each request adds and soon removes. V8 keeps a map's outgrown tables chained
 * together, values and all, until a full collection, which would move every request's objects into
 * the old generation. So each value sits in a box that is emptied when it is removed.
 */
export class InFlight<Value, Key = never> {
  readonly #boxes = new Map<Key | symbol, { value: Value | undefined }>();

  get size(): number {
    return this.#boxes.size;
  }

  /** Adds a value, and returns the function that removes it. The key must not be in use. */
  add(value: Value, key: Key | symbol = Symbol()): () => void {
    const box: { value: Value | undefined } = { value };
    this.#boxes.set(key, box);
    return () => {
      box.value = undefined;
      this.#boxes.delete(key);
    };
  }

  get(key: Key): Value | undefined {
    return this.#boxes.get(key)?.value;
  }

  /** Oldest first. */
  *[Symbol.iterator](): Generator<Value> {
    for (const { value } of this.#boxes.values()) if (value !== undefined) yield value;
  }
}
