import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { Failure } from "@toolyard/base";
import { type Sealer, type Store, Vault } from "@toolyard/store";
import type { ServerManifest } from "@toolyard/upstream";
import { LRUCache } from "lru-cache";

const CHANNEL = "conversation-lists";
/** Changes are announced; this bounds how long a missed announcement can matter. */
const CACHE_MS = 5000;
const MAX_CHARACTERS = 4 * 2 ** 20;
const MAX_CACHED_CHARACTERS = 32 * 2 ** 20;

/** What servers list on one conversation's own connections, where that differs from what they list to everyone. */
export interface ConversationManifests {
  /** Changes whenever the manifests do. It is empty when there are none. */
  revision: string;
  /** The manifests, by the server's fingerprint. The field's name is part of the stored format. */
  offers: Record<string, ServerManifest>;
}

export const NO_LISTS: ConversationManifests = { revision: "", offers: {} };

/** Keeps each conversation's own lists in the store, so that every replica shows them. */
export class ConversationLists {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #ttlMs: number;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #cache = new LRUCache<string, { lists: Promise<ConversationManifests>; readAt: number }>({
    max: 10_000,
    maxSize: MAX_CACHED_CHARACTERS,
  });

  constructor(store: Store, sealer: Sealer, ttlMs: number) {
    this.#store = store;
    this.#vault = new Vault(store, sealer);
    this.#ttlMs = ttlMs;
  }

  async listen(): Promise<void> {
    await this.#store.subscribe(CHANNEL, (id) => this.#changed(id));
  }

  /** It never rejects. Reading the lists renews their expiry. */
  of(id: string): Promise<ConversationManifests> {
    const cached = this.#cache.get(id);
    if (!cached) return this.#load(id);
    if (Date.now() - cached.readAt > Math.min(CACHE_MS, this.#ttlMs / 4)) {
      cached.readAt = Date.now();
      void this.#refresh(id, cached.lists);
    }
    return cached.lists;
  }

  /** With no manifest, the conversation goes back to the server's usual lists. */
  async set(id: string, fingerprint: string, manifest?: ServerManifest): Promise<void> {
    if (!manifest && !(await this.of(id)).offers[fingerprint]) return;
    const change = ({ offers }: ConversationManifests = NO_LISTS): ConversationManifests | undefined => {
      const { [fingerprint]: _before, ...others } = offers;
      const next = manifest ? { ...others, [fingerprint]: manifest } : others;
      if (JSON.stringify(next).length > MAX_CHARACTERS)
        throw new Failure("too_large", "A conversation's own lists are over the limit of 4 MiB.");
      return Object.keys(next).length > 0 ? { revision: randomUUID(), offers: next } : undefined;
    };
    await this.#vault.change(keyOf(id), change, this.#ttlMs);
    await this.#announce(id);
  }

  async clear(id: string): Promise<void> {
    if ((await this.#store.get(keyOf(id))) === undefined) return;
    await this.#store.delete(keyOf(id));
    await this.#announce(id);
  }

  /** Calls the listener after a change on any replica. Returns the function that stops watching. */
  watch(id: string, listener: () => void): () => void {
    this.#events.on(id, listener);
    return () => this.#events.off(id, listener);
  }

  #load(id: string): Promise<ConversationManifests> {
    // In an outage of the store, the conversation sees what everyone does.
    const entry = { lists: this.#read(id).catch(() => NO_LISTS), readAt: Date.now() };
    this.#cache.set(id, entry, { size: 1 });
    void entry.lists.then((lists) => {
      if (lists !== NO_LISTS && this.#cache.peek(id) === entry)
        this.#cache.set(id, { ...entry }, { size: JSON.stringify(lists).length });
    });
    return entry.lists;
  }

  async #refresh(id: string, known: Promise<ConversationManifests>): Promise<void> {
    const [before, now] = await Promise.all([known, this.#read(id).catch(() => known)]);
    if (now.revision !== before.revision) this.#changed(id);
  }

  async #read(id: string): Promise<ConversationManifests> {
    const lists = await this.#vault.read<ConversationManifests>(keyOf(id));
    if (lists) await this.#store.touch(keyOf(id), this.#ttlMs);
    return lists ?? NO_LISTS;
  }

  async #announce(id: string): Promise<void> {
    this.#changed(id);
    await this.#store.publish(CHANNEL, id);
  }

  #changed(id: string): void {
    this.#cache.delete(id);
    this.#events.emit(id);
  }
}

function keyOf(id: string): string {
  return `conversation-lists:${id}`;
}
