import { randomUUID } from "node:crypto";
import type { Sealer } from "../sealer.ts";
import type { Store } from "../store.ts";
import { StoreError } from "../store-error.ts";

const PARCEL_TTL_MS = 60_000;

/** Messages too large for publish/subscribe, kept under expiring keys until they are collected. */
export interface PayloadStore {
  /** Resolves to the parcel's id. */
  deposit(channel: string, text: string): Promise<string>;
  collect(channel: string, id: string): Promise<string>;
  discard(id: string): Promise<void>;
}

export function createPayloadStore(
  store: Store,
  sealer: Sealer,
  prefix: string,
  onError: (error: unknown) => void,
): PayloadStore {
  // With the id in the context, one parcel cannot stand in for another on the same channel.
  function contextOf(channel: string, id: string): string {
    return `${channel}\0${id}`;
  }

  async function deposit(channel: string, text: string): Promise<string> {
    const id = randomUUID();
    await store.set(prefix + id, sealer.seal(text, contextOf(channel, id)), PARCEL_TTL_MS);
    return id;
  }

  async function collect(channel: string, id: string): Promise<string> {
    const sealed = await store.get(prefix + id);
    if (sealed === undefined) {
      throw new StoreError(
        `A large message was skipped: it was not read within ${PARCEL_TTL_MS / 1000} s, or another listener took it. Keep to one listener on a channel with large messages.`,
      );
    }
    await discard(id);
    const text = sealer.open(sealed, contextOf(channel, id));
    if (text === undefined) {
      throw new StoreError(
        "A large message was altered in the store and skipped. Check who can write there.",
      );
    }
    return text;
  }

  /** The parcel expires anyway, so a failure here need not cost the message. */
  function discard(id: string): Promise<void> {
    return store.delete(prefix + id).catch(onError);
  }

  return { deposit, collect, discard };
}
