import { randomUUID } from "node:crypto";
import type { Store } from "@toolyard/store";
import { LRUCache } from "lru-cache";
import { type RecentSearch, SAME_CONVERSATION_MS } from "./attribution.ts";

const CHANNEL = "recent-searches";
const MAX_TOKENS = 10_000;

/** Each token's last few searches. Every replica has a copy, so that a call need not read the store to find them. */
export class RecentSearches {
  readonly #store: Store;
  readonly #sender = randomUUID();
  #byToken: LRUCache<string, RecentSearch[]> | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  async listen(): Promise<void> {
    await this.#store.subscribe(CHANNEL, (message) => {
      const { sender, credential, searches, name } = JSON.parse(message);
      if (sender === this.#sender) return;
      if (searches) this.#keep(credential, searches);
      else this.#drop(name);
    });
  }

  of(credential: string): RecentSearch[] | undefined {
    return this.#byToken?.get(credential);
  }

  /** It never rejects. If the other replicas are not told, a call there only teaches nothing. */
  async set(credential: string, searches: RecentSearch[]): Promise<void> {
    this.#keep(credential, searches);
    await this.#store
      .publish(CHANNEL, JSON.stringify({ sender: this.#sender, credential, searches }))
      .catch(() => {});
  }

  /** Forgets the searches of whoever has this name, or of everyone. */
  async forget(name: string | undefined): Promise<void> {
    this.#drop(name);
    await this.#store.publish(CHANNEL, JSON.stringify({ sender: this.#sender, name }));
  }

  #drop(name: string | undefined): void {
    for (const [credential, [first]] of [...(this.#byToken ?? [])])
      if (name === undefined || first?.name === name) this.#byToken?.delete(credential);
  }

  #keep(credential: string, searches: RecentSearch[]): void {
    this.#byToken ??= new LRUCache({ max: MAX_TOKENS, ttl: SAME_CONVERSATION_MS, ttlResolution: 0 });
    this.#byToken.set(credential, searches);
  }
}
