import {
  idleTurn,
  type PackedJson,
  packJson,
  readThrottle,
  storedJson,
  sumOf,
  textBetween,
  unpackJson,
} from "@toolyard/base";
import type { EntryStore } from "../store.ts";
import type { Sealer } from "./sealer.ts";
import { openOrThrow } from "./vault.ts";

const PIECE_BYTES = 256 * 1024;
/** Starts a value whose raw JSON is in pieces. No JSON text starts with this character. */
const IN_PIECES = "#";

/** About what a value of this size takes in the store, where it is sealed and in base64. */
export function storedSizeOf(bytes: number): number {
  return Math.ceil((bytes * 4) / 3);
}

/**
 * Sealed JSON values of any size, such as a job's result. Raw JSON goes under further keys in pieces, so that
 * no step holds up the process or the store.
 */
export class BlobVault {
  readonly #store: EntryStore;
  readonly #sealer: Sealer;

  constructor(store: EntryStore, sealer: Sealer) {
    this.#store = store;
    this.#sealer = sealer;
  }

  /** If `beforeWrite` rejects, or a write fails, nothing is kept. */
  async write(
    key: string,
    value: unknown,
    ttlMs: number,
    beforeWrite?: (bytes: number) => Promise<void>,
  ): Promise<void> {
    const { bytes, ...packed } = packJson(value, storedJson.stringify);
    const set = async (at: string, text: string, lifetime: number): Promise<void> => {
      await beforeWrite?.(storedSizeOf(text.length));
      await this.#store.set(at, this.#sealer.seal(text, at), lifetime);
    };
    const pieces = pieceKeysOf(key, packed);
    try {
      for (const [index, piece] of pieces.entries()) {
        await idleTurn();
        // The pieces are written first, so they need more time to outlast the value.
        await set(piece, textBetween(bytes, index * PIECE_BYTES, (index + 1) * PIECE_BYTES), ttlMs + 60_000);
      }
      await set(key, pieces.length > 0 ? IN_PIECES + JSON.stringify(packed) : packed.text, ttlMs);
    } catch (error) {
      await this.#deleteAll(pieces).catch(() => {});
      throw error;
    }
  }

  async read<Value>(key: string): Promise<Value | undefined> {
    const head = await this.#open(key);
    if (!head?.startsWith(IN_PIECES)) return head && storedJson.parse(head);
    const packed: PackedJson = JSON.parse(head.slice(IN_PIECES.length));
    const throttle = readThrottle.open("the store");
    await throttle.add(sumOf(packed.sizes));
    // The value is what `write` was given.
    return (await this.#readPieces(key, packed).finally(throttle.end)) as Value | undefined;
  }

  async #readPieces(key: string, packed: PackedJson): Promise<unknown> {
    const bytes = Buffer.alloc(sumOf(packed.sizes));
    let written = 0;
    for (const piece of pieceKeysOf(key, packed)) {
      await idleTurn();
      const text = await this.#open(piece);
      if (text === undefined) return undefined;
      written += bytes.write(text, written);
    }
    return unpackJson(packed, bytes, storedJson.parse);
  }

  async delete(key: string): Promise<void> {
    const sealed = await this.#store.get(key);
    if (sealed === undefined) return;
    const head = this.#sealer.open(sealed, key);
    const pieces = head?.startsWith(IN_PIECES)
      ? pieceKeysOf(key, JSON.parse(head.slice(IN_PIECES.length)))
      : [];
    await this.#deleteAll([...pieces, key]);
  }

  async #deleteAll(keys: string[]): Promise<void> {
    for (const key of keys) {
      if (keys.length > 1) await idleTurn();
      await this.#store.delete(key);
    }
  }

  async #open(key: string): Promise<string | undefined> {
    const sealed = await this.#store.get(key);
    return sealed && openOrThrow(this.#sealer, sealed, key);
  }
}

function pieceKeysOf(key: string, { sizes }: PackedJson): string[] {
  return Array.from({ length: Math.ceil(sumOf(sizes) / PIECE_BYTES) }, (_, index) => `${key}:piece:${index}`);
}
