import { setImmediate } from "node:timers/promises";
import { type Sealer, sealingContextOf } from "../encryption/sealer.ts";
import { type Format, openOrThrow, UNCHANGED } from "../encryption/vault.ts";
import type { RecordStore, RecordWrite } from "../store.ts";
import { retryOnConflict } from "../update.ts";

/** How many records are read and decoded before other work gets a turn. */
const BATCH = 100;
/** Enough for any time in milliseconds. */
const TIME_DIGITS = 15;

/** Declares a collection. Its name and its indexes are part of the stored format. */
export interface CollectionSpec<Item, Index extends string> {
  name: string;
  /** Encrypts the records, though not their ids and index values. A key rotation finds them by itself. */
  sealWith?: Sealer;
  format?: Format;
  idOf(item: Item): string;
  /** The time by which every index is ordered, in milliseconds. */
  timeOf(item: Item): number;
  /** For each index, the values under which an item is found. */
  indexes: Record<Index, (item: Item) => string | string[]>;
  /** When the item is removed, in milliseconds since the Unix epoch. By default it never is. */
  expiresAt?(item: Item): number | undefined;
}

export interface ReadOptions {
  /** A cursor from `cursorOf` or from an earlier page. The item that it names need not exist any more. */
  after?: string;
  newestFirst?: boolean;
}

export interface PageOptions<Item = unknown> extends ReadOptions {
  limit: number;
  /** Items that this refuses are read and left out, so it must not refuse most of a large index. */
  where?(item: Item): boolean;
}

export interface Page<Item> {
  items: Item[];
  /** The cursor for the next page, if there is one. */
  next?: string;
}

/** One of several reads that are being merged, with the item at which it stands. */
interface Reader<Item> {
  items: AsyncGenerator<Item>;
  item: Item;
  cursor: string;
}

/** Typed records with indexes. Reading a page costs that page, however many records there are. */
export class Collection<Item, Index extends string> {
  readonly #store: RecordStore;
  readonly #spec: CollectionSpec<Item, Index>;

  constructor(store: RecordStore, spec: CollectionSpec<Item, Index>) {
    this.#store = store;
    this.#spec = spec;
  }

  async get(id: string): Promise<Item | undefined> {
    const stored = await this.#store.getRecord(this.#spec.name, id);
    return stored === undefined ? undefined : this.#decode(id, stored);
  }

  /** Adds the item unless one with its id exists. Resolves with whichever is stored. */
  async add(item: Item): Promise<Item> {
    const id = this.#spec.idOf(item);
    if (await this.#store.swapRecord(this.#spec.name, id, undefined, this.#encode(item))) return item;
    return (await this.change(id, (current) => (current === undefined ? item : UNCHANGED))) ?? item;
  }

  async put(item: Item): Promise<void> {
    await this.change(this.#spec.idOf(item), () => item);
  }

  async delete(id: string): Promise<void> {
    await this.change(id, (current) => (current === undefined ? UNCHANGED : undefined));
  }

  /**
   * Replaces an item atomically, and resolves with the item as it then is. `change` runs again whenever
   * another writer gets in first. It returns `undefined` to delete the item, or `UNCHANGED` to write nothing.
   */
  async change(
    id: string,
    change: (current: Item | undefined) => Item | undefined | typeof UNCHANGED,
  ): Promise<Item | undefined> {
    const { name } = this.#spec;
    let item: Item | undefined;
    await retryOnConflict(async () => {
      const stored = await this.#store.getRecord(name, id);
      item = stored === undefined ? undefined : this.#decode(id, stored);
      const next = change(item);
      if (next === UNCHANGED) return true;
      item = next;
      return this.#store.swapRecord(name, id, stored, next === undefined ? undefined : this.#encode(next));
    });
    return item;
  }

  /**
   * The items with this value in the index, or with any of these values, oldest first. Each comes once. An
   * item that is changed meanwhile may be missed.
   */
  find(
    index: Index,
    value: string | string[],
    options: ReadOptions = {},
    batch = BATCH,
  ): AsyncGenerator<Item> {
    const read = (one: string): AsyncGenerator<Item> => this.#read(index, one, options, batch);
    return Array.isArray(value) ? this.#merge(value.map(read), options) : read(value);
  }

  async *#read(index: Index, value: string, options: ReadOptions, batch: number): AsyncGenerator<Item> {
    const prefix = prefixOf(index, value);
    let after = options.after === undefined ? undefined : prefix + positionOf(options.after);
    for (;;) {
      const range = { prefix, after, isReversed: options.newestFirst === true, limit: batch };
      const { records, last } = await this.#store.readIndex(this.#spec.name, range);
      for (const { id, value: stored } of records) yield this.#decode(id, stored);
      if (last === undefined) return;
      after = last;
      // SQLite answers at once, so without this a long read would keep other requests waiting.
      await setImmediate();
    }
  }

  async *#merge(reads: AsyncGenerator<Item>[], options: ReadOptions): AsyncGenerator<Item> {
    const advance = async (items: AsyncGenerator<Item>): Promise<Reader<Item>[]> => {
      const { done, value: item } = await items.next();
      return done ? [] : [{ items, item, cursor: this.cursorOf(item) }];
    };
    let readers = (await Promise.all(reads.map(advance))).flat();
    for (;;) {
      const sorted = readers.sort((one, other) => (one.cursor < other.cursor ? -1 : 1));
      const next = sorted.at(options.newestFirst ? -1 : 0);
      if (!next) return;
      yield next.item;
      const moved = readers.map((reader) =>
        reader.cursor === next.cursor ? advance(reader.items) : [reader],
      );
      readers = (await Promise.all(moved)).flat();
    }
  }

  /** The first `limit` items that `find` gives and `where` accepts. */
  async page(index: Index, value: string | string[], options: PageOptions<Item>): Promise<Page<Item>> {
    const { limit, where } = options;
    const items: Item[] = [];
    for await (const item of this.find(
      index,
      value,
      options,
      where ? BATCH + 1 : Math.min(limit, BATCH) + 1,
    )) {
      if (where && !where(item)) continue;
      const last = items[limit - 1];
      if (last !== undefined) return { items, next: this.cursorOf(last) };
      items.push(item);
    }
    return { items };
  }

  /** Every item with this value in the index. Use it only where a limit bounds their number. */
  async all(index: Index, value: string | string[]): Promise<Item[]> {
    return (await this.page(index, value, { limit: Number.POSITIVE_INFINITY })).items;
  }

  count(index: Index, value: string): Promise<number> {
    return this.#store.countIndex(this.#spec.name, prefixOf(index, value));
  }

  /** A number that rises with every write, for a reader that keeps a copy. */
  revision(): Promise<number> {
    return this.#store.revisionOf(this.#spec.name);
  }

  cursorOf(item: Item): string {
    return this.cursorAt(this.#spec.timeOf(item)) + this.#spec.idOf(item);
  }

  /** A cursor that lies after the items of earlier times, and before all others. */
  cursorAt(time: number): string {
    return `${String(Math.floor(time)).padStart(TIME_DIGITS, "0")}.`;
  }

  #encode(item: Item): RecordWrite {
    const { name, sealWith, format = JSON, idOf, indexes, expiresAt } = this.#spec;
    const text = format.stringify(item);
    const position = positionOf(this.cursorOf(item));
    const indexKeys = Object.entries<(item: Item) => string | string[]>(indexes).flatMap(
      ([index, valuesOf]) =>
        [...new Set([valuesOf(item)].flat())].map((value) => prefixOf(index, value) + position),
    );
    const expiry = expiresAt?.(item);
    return {
      value: sealWith ? sealWith.seal(text, sealingContextOf(name, idOf(item))) : text,
      indexKeys,
      ttlMs: expiry === undefined ? undefined : expiry - Date.now(),
    };
  }

  #decode(id: string, stored: string): Item {
    const { name, sealWith, format = JSON } = this.#spec;
    return format.parse(sealWith ? openOrThrow(sealWith, stored, sealingContextOf(name, id)) : stored);
  }
}

/** As JSON, no value is the start of another. */
function prefixOf(index: string, value: string): string {
  return index + JSON.stringify(value);
}

/** A cursor has a dot between its time and its id, where an index key has a line break. */
function positionOf(cursor: string): string {
  return cursor.replace(".", "\n");
}
