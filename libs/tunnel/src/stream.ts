import { Duplex } from "node:stream";
import { type Frame, MAX_DATA_BYTES, MIN_COST_BYTES, WINDOW_BYTES } from "./frames.ts";

type Done = (error?: Error | null) => void;

/** One of a tunnel's streams. It stands in for a socket, so that HTTP runs over it unchanged. */
export class TunnelStream extends Duplex {
  readonly #id: number;
  readonly #send: (frame: Frame, onSent?: () => void) => void;
  #credit = WINDOW_BYTES;
  #uncredited = 0;
  #unsent: { data: Buffer; done: Done } | undefined;
  #hasReceivedEnd = false;
  #isDisconnected = false;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(id: number, send: (frame: Frame, onSent?: () => void) => void) {
    super();
    this.#id = id;
    this.#send = send;
    // A stream can fail before its owner has added an error listener.
    this.on("error", () => {});
  }

  /** Returns false if the frame breaks the protocol. */
  receive(frame: Frame): boolean {
    this.#idleTimer?.refresh();
    if (frame.type === "credit") {
      this.#credit += frame.bytes;
      if (this.#credit > WINDOW_BYTES) return false;
      this.#flush();
    } else if (frame.type === "reset") {
      this.disconnect(new Error("the other end broke off"));
    } else if (this.#hasReceivedEnd) {
      return false;
    } else if (frame.type === "data") {
      this.#uncredited += Math.max(frame.data.length, MIN_COST_BYTES);
      if (this.#uncredited > WINDOW_BYTES) return false;
      // The data is copied, because a slice would keep the socket's whole read buffer in memory.
      this.push(Buffer.from(new Uint8Array(frame.data).buffer));
    } else {
      this.#hasReceivedEnd = true;
      this.push(null);
    }
    return true;
  }

  /** Ends the stream after a reset or a lost tunnel. Data that arrived complete can still be read. */
  disconnect(error: Error): void {
    this.#isDisconnected = true;
    if (!this.#hasReceivedEnd) this.destroy(error);
    else if (this.readableLength === 0) this.destroy();
    else this.once("end", () => this.destroy());
  }

  /** Works like `Socket.setTimeout`, which an HTTP server uses to drop a stalled reader. */
  setTimeout(ms: number): this {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = ms > 0 ? setTimeout(() => this.emit("timeout"), ms).unref() : undefined;
    return this;
  }

  /** Node calls this only while the reader keeps up, so a slow reader gives no credit and the sender waits. */
  override _read(): void {
    if (this.#uncredited < WINDOW_BYTES / 4 || this.#isDisconnected) return;
    this.#send({ type: "credit", stream: this.#id, bytes: this.#uncredited });
    this.#uncredited = 0;
  }

  override _write(data: Buffer, _encoding: BufferEncoding, done: Done): void {
    if (data.length === 0) done();
    else this.#unsent = { data, done };
    this.#flush();
  }

  override _final(done: Done): void {
    this.#send({ type: "end", stream: this.#id });
    done();
  }

  override _destroy(error: Error | null, done: Done): void {
    clearTimeout(this.#idleTimer);
    this.#unsent = undefined;
    const isComplete = this.#hasReceivedEnd && this.writableFinished;
    if (!isComplete && !this.#isDisconnected) this.#send({ type: "reset", stream: this.#id });
    done(error);
  }

  #flush(): void {
    while (this.#unsent && this.#credit >= MIN_COST_BYTES && !this.#isDisconnected) {
      const { data, done } = this.#unsent;
      const size = Math.min(data.length, this.#credit, MAX_DATA_BYTES);
      this.#credit -= Math.max(size, MIN_COST_BYTES);
      this.#unsent = size < data.length ? { data: data.subarray(size), done } : undefined;
      const frame = { type: "data", stream: this.#id, data: data.subarray(0, size) } as const;
      this.#send(frame, this.#unsent ? undefined : () => done());
    }
  }
}
