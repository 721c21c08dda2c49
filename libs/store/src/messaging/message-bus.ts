import { callHandler } from "../call-handler.ts";
import type { Sealer } from "../encryption/sealer.ts";
import type { Store } from "../store.ts";
import { StoreError } from "../store-error.ts";
import { Backlog } from "./backlog.ts";
import { createPayloadStore } from "./payload-store.ts";

const MAX_INLINE_BYTES = 64 * 1024;
/** Starts a reference to a stored payload. No JSON text starts with this character. */
const REFERENCE_MARK = "@";
const UNREADABLE =
  "A message could not be decrypted and was skipped. Check that every Toolyard process on this store has the same key.";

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
  options: { payloadPrefix: string; onError: (error: unknown) => void },
): MessageBus {
  const { onError } = options;
  const payloads = createPayloadStore(store, sealer, options.payloadPrefix, onError);
  /** A channel has a backlog only while its messages wait behind a large one. */
  const outgoing = new Map<string, Backlog>();

  function publish(channel: string, text: string): Promise<boolean> {
    return store.publish(channel, sealer.seal(text, channel));
  }

  async function publishByReference(channel: string, text: string): Promise<boolean> {
    const id = await payloads.put(channel, text);
    const hasListener = await publish(channel, REFERENCE_MARK + id);
    if (!hasListener) await payloads.remove(id);
    return hasListener;
  }

  async function send(channel: string, message: unknown): Promise<boolean> {
    const text: string | undefined = JSON.stringify(message);
    if (text === undefined) throw new StoreError(`A message must be JSON, not ${typeof message}.`);
    const bytes = Buffer.byteLength(text);
    const isSmall = bytes <= MAX_INLINE_BYTES;
    if (isSmall && !outgoing.has(channel)) return await publish(channel, text);

    const backlog = outgoing.get(channel) ?? new Backlog();
    outgoing.set(channel, backlog);
    const transmit = isSmall ? publish : publishByReference;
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
        onError(new StoreError(UNREADABLE));
      } else if (text.startsWith(REFERENCE_MARK)) {
        const id = text.slice(REFERENCE_MARK.length);
        backlog.add(sealed.length, () => payloads.take(channel, id).then(deliver)).catch(onError);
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
