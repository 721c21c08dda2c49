import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs, idleTurn, messageOf, stringOf, truncate, upToEntries } from "@toolyard/base";
import type { CatalogTool } from "@toolyard/catalog";
import type { Embed } from "@toolyard/models";
import { requireRoom, type Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { LRUCache } from "lru-cache";
import { decodeVector, encodeVector, type Vector, vectorOf } from "./vectors.ts";

const BATCH = 32;
const BATCH_TIMEOUT_MS = 60_000;
/** This fits the 512 tokens of the smallest common models. */
const MAX_TEXT_LENGTH = 1000;
const MAX_VECTORS = 50_000;
const KEEP_MS = 90 * 86_400_000;

export interface ToolVectorsDeps {
  /** Names the provider and the model, since another's vectors cannot be compared with these. */
  model: string;
  embed: Embed;
  store: Store;
  signal: AbortSignal;
  log: Logger;
}

/** Embeds tools in the background. A vector is stored under a digest of its text, so no definition is embedded twice. */
export class ToolVectors {
  readonly #deps: ToolVectorsDeps;
  readonly #keys = new WeakMap<CatalogTool, string>();
  readonly #vectors = new LRUCache<string, Vector>(upToEntries(MAX_VECTORS));
  /** The texts that wait to be embedded, by key. */
  readonly #wanted = new Map<string, string>();
  #working: Promise<void> | undefined;

  constructor(deps: ToolVectorsDeps) {
    this.#deps = deps;
  }

  /** A tool that has no vector yet is queued. */
  of(tool: CatalogTool): Vector | undefined {
    const key =
      this.#keys.get(tool) ??
      `embedding:${hash("sha256", `${this.#deps.model}\n${textOf(tool)}`, "base64url")}`;
    this.#keys.set(tool, key);
    const vector = this.#vectors.get(key);
    if (vector || this.#wanted.has(key) || this.#wanted.size >= MAX_VECTORS) return vector;
    this.#wanted.set(key, textOf(tool));
    this.#working ??= this.#work();
    return undefined;
  }

  async #work(): Promise<void> {
    const { signal, log } = this.#deps;
    let size = BATCH;
    for (let failures = 0; !signal.aborted; ) {
      await idleTurn();
      const batch: Array<[string, string]> = [];
      for (const entry of this.#wanted) if (batch.push(entry) >= size) break;
      if (batch.length === 0) break;
      try {
        await this.#fetch(batch);
        failures = 0;
        size = Math.min(BATCH, size * 2);
      } catch (error) {
        if (failures++ === 0 && !signal.aborted)
          log.warn(`Tools could not be embedded, and are tried again: ${messageOf(error)}`);
        // A text that the provider refuses must not hold up the others, in its batch or behind it.
        size = Math.ceil(batch.length / 2);
        for (const [key, text] of batch) if (this.#wanted.delete(key)) this.#wanted.set(key, text);
        await sleep(backoffMs(failures), undefined, { signal, ref: false }).catch(() => {});
      }
    }
    this.#working = undefined;
  }

  async #fetch(batch: Array<[key: string, text: string]>): Promise<void> {
    const { store, embed, signal } = this.#deps;
    const keep = (key: string, vector: Vector): void => {
      this.#vectors.set(key, vector);
      this.#wanted.delete(key);
    };
    for (const [key] of batch) {
      const stored = await store.get(key);
      if (stored !== undefined) keep(key, decodeVector(stored));
    }
    const missing = batch.filter(([key]) => this.#wanted.has(key));
    if (missing.length === 0) return;
    // Replicas start with the same batches. One embeds, and the others find its vectors in the store.
    const claim = `${missing[0]?.[0]}:claim`;
    if (!(await store.compareAndSet(claim, undefined, "", BATCH_TIMEOUT_MS)))
      return sleep(backoffMs(1), undefined, { ref: false });
    try {
      const embeddings = await embed(
        missing.map(([, text]) => text),
        AbortSignal.any([signal, AbortSignal.timeout(BATCH_TIMEOUT_MS)]),
      );
      const vectors = missing.map(([key], at): [string, Vector] => [key, vectorOf(embeddings[at] ?? [])]);
      for (const [key, vector] of vectors) keep(key, vector);
      await requireRoom(store, "newWork");
      for (const [key, vector] of vectors) await store.set(key, encodeVector(vector), KEEP_MS);
    } finally {
      await store.delete(claim);
    }
  }
}

function textOf({ server, definition: { name, title, description } }: CatalogTool): string {
  return truncate(
    [server.name, name.replaceAll(/[_-]/g, " "), stringOf(title), stringOf(description)]
      .filter(Boolean)
      .join(". "),
    MAX_TEXT_LENGTH,
  );
}
