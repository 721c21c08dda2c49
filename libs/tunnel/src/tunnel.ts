import type { Duplex } from "node:stream";
import { deferred, Failure } from "@toolyard/base";
import type { WebSocket } from "ws";
import { decode, encode, type Frame, WINDOW_BYTES } from "./frames.ts";
import { TunnelStream } from "./stream.ts";

const HEARTBEAT_MS = 5000;
const MAX_MISSED_HEARTBEATS = 3;
const MAX_STREAMS = 512;
/** Only a peer that gives credit and does not read can make more than this wait to be sent. */
const MAX_UNSENT_BYTES = 2 * MAX_STREAMS * WINDOW_BYTES;

const CloseCode = { normal: 1000, rejected: 4000 } as const;

export interface TunnelOptions {
  /** Set only at the node, which accepts the streams that the hub opens. */
  onStream?(stream: Duplex): void;
  heartbeatMs?: number;
}

export interface CloseReason {
  reason: string;
  /** Whether the hub has told the node not to reconnect. */
  isFinal: boolean;
}

/** Many streams over one WebSocket, each with its own flow control and cancellation. */
export class Tunnel {
  isOpen = true;
  /** When the last message, ping or pong arrived from the other end. */
  lastActivityAt = Date.now();

  readonly #socket: WebSocket;
  readonly #onStream: TunnelOptions["onStream"];
  readonly #streams = new Map<number, TunnelStream>();
  readonly #ready = deferred();
  readonly #leaving = deferred();
  readonly #ended = deferred<CloseReason>();
  readonly #heartbeat: NodeJS.Timeout;
  #lastId = 0;
  #missedHeartbeats = 0;

  /** Resolves when the hub has put the node's tools in its catalog. */
  readonly ready: Promise<void> = this.#ready.promise;
  /** Resolves when the other end is about to stop. Open streams continue. */
  readonly leaving: Promise<void> = this.#leaving.promise;
  readonly ended: Promise<CloseReason> = this.#ended.promise;

  constructor(socket: WebSocket, { onStream, heartbeatMs = HEARTBEAT_MS }: TunnelOptions = {}) {
    this.#socket = socket;
    this.#onStream = onStream;
    this.#heartbeat = setInterval(() => this.#sendHeartbeat(heartbeatMs), heartbeatMs).unref();
    socket.on("message", (message, isBinary) => {
      this.#noteActivity();
      const frame = isBinary && Buffer.isBuffer(message) && decode(message);
      if (this.isOpen && !(frame && this.#receive(frame))) this.#drop("the other end broke the protocol");
    });
    socket.on("ping", () => this.#noteActivity()).on("pong", () => this.#noteActivity());
    socket.on("error", ({ message }) => this.#drop(message));
    socket.on("close", (code, reason) =>
      this.#end({
        reason: String(reason) || "the connection was lost",
        isFinal: code === CloseCode.rejected,
      }),
    );
  }

  open(): Duplex {
    if (!this.isOpen) throw new Failure("unavailable", "The tunnel is closed.");
    if (this.#streams.size >= MAX_STREAMS) {
      throw new Failure("overloaded", `The limit of ${MAX_STREAMS} requests at once to a node is reached.`);
    }
    do this.#lastId = (this.#lastId + 1) % 2 ** 32;
    while (this.#streams.has(this.#lastId));
    this.#send({ type: "open", stream: this.#lastId });
    return this.#add(this.#lastId);
  }

  announce(type: "ready" | "leaving"): void {
    this.#send({ type, stream: 0 });
  }

  /** `reason` is sent to the other end, and may have at most 123 bytes. */
  close(reason: string, isFinal = false): void {
    this.#socket.close(isFinal ? CloseCode.rejected : CloseCode.normal, reason);
    this.#end({ reason, isFinal });
  }

  #receive(frame: Frame): boolean {
    if (frame.type === "ready") this.#ready.resolve();
    else if (frame.type === "leaving") this.#leaving.resolve();
    else if (frame.type === "open") return this.#accept(frame.stream);
    // A frame may still arrive for a stream that this end has just reset.
    else return this.#streams.get(frame.stream)?.receive(frame) ?? true;
    return true;
  }

  #accept(id: number): boolean {
    if (!this.#onStream || this.#streams.has(id)) return false;
    // The limit is doubled because this end may still be closing streams that the hub no longer counts.
    if (this.#streams.size >= 2 * MAX_STREAMS) this.#send({ type: "reset", stream: id });
    else this.#onStream(this.#add(id));
    return true;
  }

  #add(id: number): TunnelStream {
    const stream = new TunnelStream(id, (frame, onSent) => this.#send(frame, onSent));
    this.#streams.set(id, stream);
    return stream.once("close", () => this.#streams.delete(id));
  }

  #send(frame: Frame, onSent?: () => void): void {
    if (this.isOpen) this.#socket.send(encode(frame), onSent);
  }

  #noteActivity(): void {
    this.lastActivityAt = Date.now();
    this.#missedHeartbeats = 0;
    if (this.#socket.bufferedAmount > MAX_UNSENT_BYTES) this.#drop("the other end does not read");
  }

  /** Heartbeats are counted, not timed, so that a pause in this process does not look like a dead peer. */
  #sendHeartbeat(heartbeatMs: number): void {
    if (++this.#missedHeartbeats <= MAX_MISSED_HEARTBEATS) this.#socket.ping();
    else this.#drop(`nothing was heard for ${(MAX_MISSED_HEARTBEATS * heartbeatMs) / 1000} s`);
  }

  #drop(reason: string): void {
    this.#socket.terminate();
    this.#end({ reason, isFinal: false });
  }

  #end(closed: CloseReason): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearInterval(this.#heartbeat);
    for (const stream of this.#streams.values())
      stream.disconnect(new Error(`its tunnel closed (${closed.reason})`));
    this.#ended.resolve(closed);
  }
}
