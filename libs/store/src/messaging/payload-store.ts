import { randomUUID } from "node:crypto";
import type { Sealer } from "../encryption/sealer.ts";
import type { Store } from "../store.ts";
import { StoreError } from "../store-error.ts";

const PAYLOAD_TTL_MS = 60_000;

/** Holds messages that are too large for publish/subscribe under expiring keys, until they are read. */
export interface PayloadStore {
  /** Resolves to the payload's id. */
  put(channel: string, text: string): Promise<string>;
  take(channel: string, id: string): Promise<string>;
  remove(id: string): Promise<void>;
}

export function createPayloadStore(
  store: Store,
  sealer: Sealer,
  prefix: string,
  onError: (error: unknown) => void,
): PayloadStore {
  // With the id in the context, one payload cannot stand in for another on the same channel.
  const contextOf = (channel: string, id: string): string => `${channel}\0${id}`;
  // The payload expires anyway, so a failure to delete it does not fail the message.
  const remove = (id: string): Promise<void> => store.delete(prefix + id).catch(onError);

  return {
    remove,
    async put(channel, text) {
      const id = randomUUID();
      await store.set(prefix + id, sealer.seal(text, contextOf(channel, id)), PAYLOAD_TTL_MS);
      return id;
    },
    async take(channel, id) {
      const sealed = await store.get(prefix + id);
      if (sealed === undefined) {
        throw new StoreError(
          `A large message was skipped: it was not read within ${PAYLOAD_TTL_MS / 1000} s, or another listener took it. Keep to one listener on a channel with large messages.`,
        );
      }
      await remove(id);
      const text = sealer.open(sealed, contextOf(channel, id));
      if (text !== undefined) return text;
      throw new StoreError(
        "A large message was altered in the store and skipped. Check who can write there.",
      );
    },
  };
}
