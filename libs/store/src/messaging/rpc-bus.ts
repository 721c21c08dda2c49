import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Failure, memoryBudget, onAbort, packError, rawValuesIn, sizeOf, unpackError } from "@toolyard/base";
import { fetchAttachment, offerAttachment } from "./attachments.ts";
import type { MessageBus } from "./message-bus.ts";
import { type Attachment, Frame } from "./rpc-frames.ts";

/** How often each end of an open request checks that the other's process is still there. */
const HEARTBEAT_MS = 3000;
/** A process that is frozen, or whose machine is gone, still looks subscribed. */
const MAX_MISSED_HEARTBEATS = 3;
const CALLER_GONE = new Failure("cancelled", "The caller has gone.");

export interface RpcContext {
  signal: AbortSignal;
  /** Sends an event to the requester, ahead of the reply. */
  emit(event: unknown): void;
  /** Whose share of memory a large reply takes until it is fetched. A handler may set it. */
  owner: string;
  /** Called once the reply has left this process, or cannot. A handler may set it. */
  onReplied?(): void;
}

export type RpcHandler<Message> = (message: Message, context: RpcContext) => Promise<unknown>;

export interface RpcEndpoint {
  /** The address cannot be guessed, and works from every process that shares the store. */
  address: string;
  close(): void;
}

export interface RequestOptions<Event> {
  signal?: AbortSignal;
  onEvent?(event: Event): void;
}

interface SentRequest {
  peer: string;
  receive(frame: Frame): void;
  reject(error: EndpointGone): void;
}

/** Nothing answers at the address any more: its endpoint was closed, or its process has ended. */
export class EndpointGone extends Error {
  /** False when it is certain that no handler saw the request. */
  readonly mayHaveArrived: boolean;

  constructor(mayHaveArrived: boolean) {
    super("The other process cannot be reached.");
    this.mayHaveArrived = mayHaveArrived;
  }
}

/** Thrown by a handler that has done nothing with a request. The requester gets `EndpointGone`. */
export class RequestDeclined extends Error {}

/**
 * Requests and replies between processes, over the store's publish/subscribe. This is how an answer
 * finds the call that waits for it, whichever replica it arrives at.
 */
export class RpcBus {
  readonly #id = randomUUID();
  readonly #bus: MessageBus;
  readonly #prefix: string;
  readonly #handlers = new Map<string, { handler: RpcHandler<never>; onLarge?: () => void }>();
  readonly #sent = new Map<string, SentRequest>();
  readonly #serving = new Map<string, { peer: string; controller: AbortController }>();
  #missedHeartbeats = new Map<string, number>();
  readonly #heartbeat = setInterval(() => this.#checkPeers(), HEARTBEAT_MS).unref();
  #stopListening = (): void => {};
  #sequence = 0;

  private constructor(bus: MessageBus, prefix: string) {
    this.#bus = bus;
    this.#prefix = prefix;
  }

  static async open(bus: MessageBus, channelPrefix: string): Promise<RpcBus> {
    const rpc = new RpcBus(bus, channelPrefix);
    const receive = (frame: unknown): void => rpc.#receive(Frame.parse(frame));
    rpc.#stopListening = await bus.listen(channelPrefix + rpc.#id, receive);
    return rpc;
  }

  /** `onLarge` is called when a large request has come, and the handler must wait for it to be fetched. */
  serve<Message>(handler: RpcHandler<Message>, onLarge?: () => void): RpcEndpoint {
    const address = `${this.#id}.${randomUUID()}`;
    this.#handlers.set(address, { handler, onLarge });
    return { address, close: () => this.#handlers.delete(address) };
  }

  /** Rejects with the handler's error, the signal's reason, or `EndpointGone`. */
  request<Reply, Event = never>(
    address: string,
    message: unknown,
    { signal, onEvent }: RequestOptions<Event> = {},
  ): Promise<Reply> {
    const [peer = ""] = address.split(".");
    const id = `${this.#id}.${++this.#sequence}`;
    let removeAbortListener = (): void => {};
    let fetching: AbortController | undefined;
    const offer = rawValuesIn(message).length > 0 ? offerAttachment(this, message) : undefined;
    const reply = new Promise<unknown>((resolve, reject) => {
      signal?.throwIfAborted();
      const receive = (frame: Frame): void => {
        // The cast restates the type that the endpoint's owner and the requester agree on.
        if (frame.type === "event") onEvent?.(frame.event as Event);
        else if (frame.type !== "reply")
          reject(frame.type === "failure" ? unpackError(frame.error) : new EndpointGone(false));
        else if (!frame.attachment) resolve(frame.value);
        else {
          fetching = new AbortController();
          // The request has been handled, whatever goes wrong now.
          fetchAttachment(this, frame.attachment, fetching.signal).then(resolve, () =>
            reject(new EndpointGone(true)),
          );
        }
      };
      this.#sent.set(id, { peer, receive, reject });
      const body = offer ? { attachment: offer.attachment } : { message };
      this.#send(peer, { type: "request", id, from: this.#id, address, ...body });
      if (!signal) return;
      removeAbortListener = onAbort(signal, () => {
        this.#send(peer, { type: "abort", id, reason: packError(signal.reason) });
        reject(signal.reason);
      });
    });
    return (reply as Promise<Reply>).finally(() => {
      removeAbortListener();
      offer?.close();
      this.#sent.delete(id);
      if (!fetching) return;
      fetching.abort();
      this.#send(peer, { type: "abort", id, reason: packError(CALLER_GONE) });
    });
  }

  close(): void {
    clearInterval(this.#heartbeat);
    this.#stopListening();
    for (const id of [...this.#sent.keys(), ...this.#serving.keys()]) this.#abandon(id);
  }

  #receive(frame: Frame): void {
    if (frame.type === "request") void this.#answer(frame);
    else if (frame.type === "abort") this.#serving.get(frame.id)?.controller.abort(unpackError(frame.reason));
    else if (frame.type === "ping") this.#answerPing(frame);
    else if (frame.type === "pong") this.#receivePong(frame);
    else this.#sent.get(frame.id)?.receive(frame);
  }

  async #answer({ id, from, address, message, attachment }: Frame & { type: "request" }): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    this.#serving.set(id, { peer: from, controller });
    const emit = (event: unknown): void => void this.#send(from, { type: "event", id, event });
    const context: RpcContext = { signal, emit, owner: from };
    let sending: Promise<void> | undefined;
    try {
      if (attachment) this.#handlers.get(address)?.onLarge?.();
      const whole = attachment ? await this.#fetchRequest(attachment, signal) : message;
      // The endpoint may have closed during the fetch, so it is looked up only now.
      const handler = this.#handlers.get(address)?.handler;
      if (!handler) throw new RequestDeclined();
      // Only those who know the endpoint's message type are given its address.
      const value = await handler(whole as never, context);
      if (rawValuesIn(value).length > 0) await this.#replyInPieces(from, id, value, context);
      else sending = this.#send(from, { type: "reply", id, value });
    } catch (error) {
      if (error instanceof RequestDeclined) sending = this.#send(from, { type: "gone", id });
      else sending = this.#send(from, { type: "failure", id, error: packError(error) });
    } finally {
      this.#serving.delete(id);
    }
    await sending;
    context.onReplied?.();
  }

  async #fetchRequest(attachment: Attachment, signal: AbortSignal): Promise<unknown> {
    const message = await fetchAttachment(this, attachment, signal).catch(() => undefined);
    if (message === undefined || signal.aborted) throw new RequestDeclined();
    return message;
  }

  /** The request stays open until the requester ends it, when it has the reply or has given up. */
  async #replyInPieces(
    peer: string,
    id: string,
    value: unknown,
    { signal, owner }: RpcContext,
  ): Promise<void> {
    signal.throwIfAborted();
    const memory = memoryBudget.allocate(owner);
    memory.keepResult(sizeOf(value));
    const { attachment, close } = offerAttachment(this, value);
    this.#send(peer, { type: "reply", id, attachment });
    await once(signal, "abort");
    close();
    memory.release();
  }

  /** Never rejects. */
  #send(peer: string, frame: Frame): Promise<void> {
    const ids = frame.type === "ping" ? frame.ids : "id" in frame && [frame.id];
    const abandon = (mayHaveArrived: boolean): void => {
      for (const id of ids || []) this.#abandon(id, mayHaveArrived);
    };
    return this.#bus.send(this.#prefix + peer, frame).then(
      (hasListener) => (hasListener ? undefined : abandon(frame.type !== "request")),
      () => abandon(true),
    );
  }

  #checkPeers(): void {
    const open = new Map<string, string[]>();
    for (const [id, { peer }] of [...this.#sent, ...this.#serving]) {
      if (peer !== this.#id && !open.get(peer)?.push(id)) open.set(peer, [id]);
    }
    const before = this.#missedHeartbeats;
    this.#missedHeartbeats = new Map();
    for (const [peer, ids] of open) {
      const missedHeartbeats = before.get(peer) ?? 0;
      if (missedHeartbeats < MAX_MISSED_HEARTBEATS) {
        this.#missedHeartbeats.set(peer, missedHeartbeats + 1);
        this.#send(peer, { type: "ping", from: this.#id, ids });
      } else {
        for (const id of ids) this.#abandon(id);
      }
    }
  }

  #answerPing({ from, ids }: Frame & { type: "ping" }): void {
    const unknown = ids.filter((id) => !this.#sent.has(id) && !this.#serving.has(id));
    this.#send(from, { type: "pong", from: this.#id, unknown });
  }

  /** Frames keep their order, so if the peer does not know a request, an outage lost one of its frames. */
  #receivePong({ from, unknown }: Frame & { type: "pong" }): void {
    this.#missedHeartbeats.delete(from);
    for (const id of unknown) this.#abandon(id);
  }

  #abandon(id: string, mayHaveArrived = true): void {
    this.#sent.get(id)?.reject(new EndpointGone(mayHaveArrived));
    this.#serving.get(id)?.controller.abort(CALLER_GONE);
  }
}
