import { type Allocation, type Deferred, deferred, unlessAborted } from "@toolyard/base";
import { RequestDeclined, type RpcBus, type RpcEndpoint } from "@toolyard/store";
import type { Message } from "../../../messages.ts";
import { SMALL_REPLY_BYTES } from "../../http/request-memory.ts";
import type { BufferedStream, ReplayBuffers } from "../../state/replay-buffers.ts";
import { EventLog, type LoggedEvent } from "./event-log.ts";

/** How long a call, or its undelivered result, waits for a client whose stream has broken. */
const GRACE_MS = 30_000;
/** A result can be written to a connection that is already dead, which a client may take a minute to notice. */
const REPLAY_MS = 120_000;
/** About what a buffer takes, apart from its events. */
const OVERHEAD_BYTES = 2048;

/** The connections that read a stream are numbered. The POST that began it is the first. */
export const FIRST_READER = 0;

export type ReplayCommand =
  /** A new reader has no number yet. It is answered at once, and a later read waits for an event. */
  | { type: "read"; after: number; reader?: number }
  /** The reader's connection was closed by Toolyard, at the stream's end or to drop the client. */
  | { type: "release"; reader: number };

export interface ReplayPage {
  reader: number;
  events: LoggedEvent[];
  /** Whether this reader gets no more, because the stream has ended or another reader has taken over. */
  isLast: boolean;
}

export interface ReplayListener {
  /** The client has resumed the stream on another connection. */
  onResume(): void;
  /** No client will read the stream, so its calls should be cancelled. */
  onAbandon(): void;
}

/** Holds one stream's events in the process that runs its calls, and serves them to any replica. */
export class ReplayBuffer implements BufferedStream {
  readonly person: string;
  readonly #buffers: ReplayBuffers;
  readonly #endpoint: RpcEndpoint;
  readonly #log = new EventLog();
  /** The request's memory, which stays counted until the stream is delivered or discarded. */
  readonly #memory: Allocation;
  /** It is dropped when the calls end, since it refers to their whole requests. */
  #listener: ReplayListener | undefined;
  #state: "running" | "undelivered" | "delivered" | "discarded" = "running";
  #reader = FIRST_READER;
  #changed: Deferred<void> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(rpc: RpcBus, buffers: ReplayBuffers, memory: Allocation, listener: ReplayListener) {
    this.person = memory.owner;
    this.#buffers = buffers;
    this.#memory = memory;
    this.#listener = listener;
    this.#endpoint = rpc.serve<ReplayCommand>(async (command, context) => {
      context.owner = this.person;
      return command.type === "read" ? this.#read(command, context.signal) : this.release(command.reader);
    });
    memory.retain();
    buffers.add(this);
  }

  get address(): string {
    return this.#endpoint.address;
  }

  get isUndelivered(): boolean {
    return this.#state === "undelivered";
  }

  /** Returns nothing once the stream has ended. */
  append(message: Message): LoggedEvent | undefined {
    if (this.#state !== "running") return undefined;
    this.#wakeReader();
    return this.#log.append(message, this.#memory);
  }

  /** Ends the stream with its responses. Cancelled calls have none. */
  end(responses: Message[]): LoggedEvent[] {
    if (this.#state !== "running") return [];
    const events = this.#log.appendFinal(responses);
    this.#state = "undelivered";
    this.#listener = undefined;
    this.#wakeReader();
    // A gateway has already counted a large result, and a node has not.
    const uncounted = this.#log.bytes - this.#memory.bytes;
    if (uncounted > SMALL_REPLY_BYTES && !this.#memory.tryKeep(uncounted)) this.discard();
    else if (events.length === 0) this.#keepAsDelivered();
    return events;
  }

  /** Gives the client the grace period to come back, unless it is reading on another connection. */
  awaitResumption(reader: number): void {
    if (!this.#isCurrent(reader)) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.release(reader), GRACE_MS).unref();
  }

  /** Stops waiting for the client. A call that is still running is cancelled. */
  release(reader: number): void {
    if (!this.#isCurrent(reader)) return;
    if (this.#state === "running") this.discard();
    else this.#keepAsDelivered();
  }

  discard(): void {
    if (this.#state === "running" || this.#state === "undelivered") this.#memory.release();
    this.#state = "discarded";
    clearTimeout(this.#timer);
    this.#endpoint.close();
    this.#buffers.remove(this);
    this.#wakeReader();
    this.#listener?.onAbandon();
    this.#listener = undefined;
  }

  async #read(command: ReplayCommand & { type: "read" }, signal: AbortSignal): Promise<ReplayPage> {
    const { after, reader = this.#addReader() } = command;
    if (this.#isCurrent(reader)) clearTimeout(this.#timer);
    try {
      const isWaiting = (): boolean =>
        this.#state === "running" && reader === this.#reader && !this.#log.hasAfter(after);
      while (command.reader !== undefined && isWaiting()) {
        this.#changed ??= deferred();
        await unlessAborted(this.#changed.promise, signal);
      }
    } finally {
      // The reader's replica may never ask again, so the grace period runs between reads too.
      this.awaitResumption(reader);
    }
    if (reader !== this.#reader) return { reader, events: [], isLast: true };
    if (this.#state === "discarded") throw new RequestDeclined();
    const events = this.#log.pageAfter(after);
    const isLast = this.#state !== "running" && !this.#log.hasAfter(events.at(-1)?.sequence ?? after);
    return { reader, events, isLast };
  }

  #addReader(): number {
    this.#reader++;
    this.#wakeReader();
    this.#listener?.onResume();
    return this.#reader;
  }

  /** Whether the stream is still waiting to be delivered by this reader. */
  #isCurrent(reader: number): boolean {
    return reader === this.#reader && (this.#state === "running" || this.#state === "undelivered");
  }

  #keepAsDelivered(): void {
    this.#state = "delivered";
    this.#memory.release();
    clearTimeout(this.#timer);
    if (this.#buffers.keepDelivered(this, OVERHEAD_BYTES + this.#log.bytes))
      this.#timer = setTimeout(() => this.discard(), REPLAY_MS).unref();
    else this.discard();
  }

  #wakeReader(): void {
    this.#changed?.resolve();
    this.#changed = undefined;
  }
}
