import { type Store, update } from "@toolyard/store";

export const RENEW_MS = 10_000;
const LEASE_MS = 3 * RENEW_MS;
const CHANNEL = "node-presence";

/** Where a node's tunnel ends. */
export interface TunnelLocation {
  /** The replica's advertised URL. */
  address: string;
  /** Names the tunnel. */
  session: string;
  /** Names the node's process. */
  instance: string;
}

/** Records, by node key, which replica each reverse node is connected to and when it was last seen. */
export class NodePresence {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async locationOf(key: string): Promise<TunnelLocation | undefined> {
    return JSON.parse((await this.#store.get(`node-at:${key}`)) ?? "null") ?? undefined;
  }

  async seenAt(key: string): Promise<number | undefined> {
    return Number(await this.#store.get(`node-seen:${key}`)) || undefined;
  }

  async register(key: string, location: TunnelLocation): Promise<void> {
    await this.#store.set(`node-at:${key}`, JSON.stringify(location), LEASE_MS);
    await this.#saveSeenAt(key, Date.now());
    await this.#announce(key, location);
  }

  /** Renews the entry. If the node has since opened another tunnel, this resolves with that one's location. */
  async renew(
    key: string,
    location: TunnelLocation,
    lastActivityAt: number,
  ): Promise<TunnelLocation | undefined> {
    const current = await this.locationOf(key);
    if (current && current.session !== location.session) return current;
    const text = JSON.stringify(location);
    await this.#store.compareAndSet(`node-at:${key}`, current && text, text, LEASE_MS);
    await this.#saveSeenAt(key, lastActivityAt);
    if (!current) await this.#announce(key, location);
    return undefined;
  }

  async unregister(key: string, location: TunnelLocation, lastActivityAt: number): Promise<void> {
    if (!(await this.#store.compareAndSet(`node-at:${key}`, JSON.stringify(location), undefined))) return;
    await this.#saveSeenAt(key, lastActivityAt);
    await this.#announce(key);
  }

  async forget(key: string): Promise<void> {
    await Promise.all([this.#store.delete(`node-at:${key}`), this.#store.delete(`node-seen:${key}`)]);
  }

  /** `session` is absent when the node has gone. */
  async listen(listener: (key: string, session?: string) => void): Promise<void> {
    await this.#store.subscribe(CHANNEL, (message) => {
      const [key = "", session] = message.split(" ");
      listener(key, session);
    });
  }

  async #saveSeenAt(key: string, time: number): Promise<void> {
    await update(this.#store, `node-seen:${key}`, (stored) => String(Math.max(Number(stored ?? 0), time)));
  }

  async #announce(key: string, location?: TunnelLocation): Promise<void> {
    await this.#store.publish(CHANNEL, location ? `${key} ${location.session}` : key);
  }
}
