import { Backlog } from "../backlog.ts";
import { callHandler } from "../call-handler.ts";
import type { Sealer } from "../sealer.ts";
import type { Store } from "../store.ts";
import { StoreError } from "../store-error.ts";
import { createPayloadStore } from "./payload-store.ts";

const MAX_INLINE_BYTES = 64 * 1024;
/** Starts a reference to a parcel. No JSON text starts with it. */
const PARCEL_MARK = "@";

/**
 * Sealed JSON values over the store's publish/subscribe, in order per sender and channel.
 * A message over 64 KiB is deleted once read, so it is for a channel with one listener.
 */
export interface MessageBus {
  /** Resolves to whether anyone was listening. */
  send(channel: string, message: unknown): Promise<boolean>;
  /** Resolves once the listener is in force, with the function that ends it. */
  listen(channel: string, handler: (message: unknown) => void): Promise<() => void>;
}

export function createMessageBus(
  store: Store,
  sealer: Sealer,
  options: { parcelPrefix: string; onError: (error: unknown) => void },
): MessageBus {
  const { parcelPrefix, onError } = options;
  const parcels = createPayloadStore(store, sealer, parcelPrefix, onError);
  /** A channel is here only while a parcel holds it up. */
  const outgoing = new Map<string, Backlog>();

  function publish(channel: string, text: string): Promise<boolean> {
    return store.publish(channel, sealer.seal(text, channel));
  }

  async function publishAsParcel(channel: string, text: string): Promise<boolean> {
    const id = await parcels.deposit(channel, text);
    const heard = await publish(channel, PARCEL_MARK + id);
    if (!heard) await parcels.discard(id);
    return heard;
  }

  async function send(channel: string, message: unknown): Promise<boolean> {
    const text: string | undefined = JSON.stringify(message);
    if (text === undefined) throw new StoreError(`Mail carries JSON values, not ${typeof message}.`);
    const bytes = Buffer.byteLength(text);
    const isSmall = bytes <= MAX_INLINE_BYTES;
    if (isSmall && !outgoing.has(channel)) return await publish(channel, text);

    const backlog = outgoing.get(channel) ?? new Backlog();
    outgoing.set(channel, backlog);
    const transmit = isSmall ? publish : publishAsParcel;
    try {
      return await backlog.add(bytes, () => transmit(channel, text));
    } finally {
      if (backlog.isEmpty && outgoing.get(channel) === backlog) outgoing.delete(channel);
    }
  }

  async function listen(channel: string, handler: (message: unknown) => void): Promise<() => void> {
    const backlog = new Backlog();
    let isListening = true;

    function deliver(text: string): void {
      if (isListening) callHandler(handler, JSON.parse(text), onError);
    }

    function receive(sealed: string): void {
      const text = sealer.open(sealed, channel);
      if (text === undefined) {
        onError(unreadable());
      } else if (text.startsWith(PARCEL_MARK)) {
        const id = text.slice(PARCEL_MARK.length);
        backlog.add(sealed.length, () => parcels.collect(channel, id).then(deliver)).catch(onError);
      } else if (backlog.isEmpty) {
        deliver(text);
      } else {
        backlog.add(sealed.length, () => deliver(text)).catch(onError);
      }
    }

    const unsubscribe = await store.subscribe(channel, receive);
    return () => {
      isListening = false;
      unsubscribe();
    };
  }

  return { send, listen };
}

function unreadable(): StoreError {
  return new StoreError(
    "A message could not be decrypted and was skipped. Check that every Toolyard process on this store has the same key.",
  );
}
