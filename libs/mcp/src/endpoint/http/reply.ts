import type { ServerResponse } from "node:http";
import { type Allocation, encodeJson, memoryBudget, RateLimited, retryAfterOf, sumOf } from "@toolyard/base";
import type { Message, Response } from "../../messages.ts";
import { SMALL_REPLY_BYTES } from "./request-memory.ts";

/** This is below the idle timeouts of common proxies and clients, which start at 30 s. */
const KEEP_ALIVE_MS = 15_000;
/** A call that takes this long is worth a stream that can be resumed. */
const SLOW_MS = 1000;
/** How long a client waits before it resumes a broken stream. */
const RETRY_MS = 1000;
/** A reader that falls this far behind is dropped. */
const MAX_UNREAD_BYTES = 8 * 1024 * 1024;
/** The event that `dropClient` emits on a response, whose own "close" may be long past. */
const DROPPED = Symbol("dropped");

type Pieces = Array<string | Buffer>;

/** An event of a stream that can be resumed. A priming event has no message. */
export interface StreamEvent {
  id: string;
  message?: Message;
}

/** Where the messages and responses of a POST's requests go. */
export type CallReply = Pick<Reply, "onDisconnect" | "send" | "finish" | "close">;

/**
 * The HTTP response to one request. It is plain JSON, which is cheapest, unless something must be
 * sent ahead of the result; then it becomes an event stream.
 */
export class Reply {
  readonly #outgoing: ServerResponse;
  /** One timer first marks the reply as slow and then keeps it alive, so a quick call sets no other. */
  #timer: NodeJS.Timeout | undefined;
  #isSlow = false;
  #onSlow: (() => void) | undefined;
  #hasEventIds = false;
  /** Whether the client accepts an event stream. */
  readonly canStream: boolean;
  /** A batch adds a listener for each call, which is more than an EventEmitter takes without a warning. */
  readonly #onDisconnect: (() => void)[] = [];
  readonly #owner: string;
  /** Counts the events that the client has fallen behind on. */
  #unread: Allocation | undefined;
  #status = 200;

  constructor(outgoing: ServerResponse, owner: string) {
    this.#owner = owner;
    this.#outgoing = outgoing;
    this.canStream = /text\/event-stream|\*\/\*/.test(outgoing.req.headers.accept ?? "");
    if (this.canStream) this.#awaitSlow();
    outgoing.on("close", () => {
      clearInterval(this.#timer);
      this.#unread?.release();
      if (!outgoing.writableEnded) for (const listener of this.#onDisconnect) listener();
    });
  }

  get closed(): boolean {
    return this.#outgoing.writableEnded || this.#outgoing.destroyed;
  }

  get hasEnded(): boolean {
    return this.#outgoing.writableEnded;
  }

  /** Calls the listener if the client disconnects, or is dropped, before the reply has ended. */
  onDisconnect(listener: () => void): void {
    if (this.#outgoing.destroyed) listener();
    else this.#onDisconnect.push(listener);
  }

  /**
   * Calls the listener when the response is over. `isBroken` says that the connection failed or the client closed
   * it. Otherwise Toolyard has sent the whole reply, or has dropped the client, as it does when access is revoked.
   */
  onClose(listener: (isBroken: boolean) => void): void {
    const { socket } = this.#outgoing.req;
    const report = (): void => listener(socket.readableEnded || Boolean(socket.errored));
    if (this.#outgoing.destroyed) report();
    else this.#outgoing.on("close", report);
  }

  /** Calls the listener if Toolyard drops the client, even after the connection has closed. */
  onDrop(listener: () => void): void {
    this.#outgoing.once(DROPPED, listener);
  }

  /** Calls the listener if the reply is still open after a second. */
  onSlow(listener: () => void): void {
    this.#onSlow = listener;
    // The request was slow to arrive, which says nothing about its call.
    if (this.#isSlow) this.#awaitSlow();
  }

  header(name: string, value: string): void {
    if (!this.#outgoing.headersSent) this.#outgoing.setHeader(name, value);
  }

  retryAfter(seconds: number): void {
    this.header("retry-after", String(seconds));
    this.#status = 429;
  }

  /** One server's limit leaves the status as it is, or the client would back off from every server. */
  passOnRetryAfter(error: unknown): void {
    const seconds = retryAfterOf(error);
    if (seconds === undefined) return;
    if (error instanceof RateLimited) this.retryAfter(seconds);
    else this.header("retry-after", String(seconds));
  }

  openStream(): void {
    this.#write([": open\n\n"]);
  }

  /** Sends a message before the final response. */
  send(message: Message): void {
    if (this.canStream) this.#write(toEvent(message));
  }

  sendEvent(event: StreamEvent): void {
    this.#write(this.#encode(event));
  }

  /** Ends the reply as an event stream, with these last events. */
  endStream(events: StreamEvent[]): void {
    if (this.closed) return;
    this.#writeStreamHead();
    this.#end(events.flatMap((event) => this.#encode(event)));
  }

  finish(response: Response | Response[], status = this.#status): void {
    if (this.closed) return;
    if (this.#outgoing.headersSent) {
      this.#end([response].flat().flatMap((message) => toEvent(message)));
      return;
    }
    const json = Array.isArray(response) ? response.map(withJsonRpcVersion) : withJsonRpcVersion(response);
    clearInterval(this.#timer);
    endWithJson(this.#outgoing, status, encodeJson(json));
  }

  /** Ends the response without a message. */
  close(status = 202): void {
    if (this.closed) return;
    if (!this.#outgoing.headersSent) this.#outgoing.statusCode = status;
    this.#end([]);
  }

  #awaitSlow(): void {
    clearInterval(this.#timer);
    if (this.closed) return;
    this.#timer = setTimeout(() => {
      this.#isSlow = true;
      this.#timer = setInterval(() => this.#keepAlive(), KEEP_ALIVE_MS);
      this.#onSlow?.();
    }, SLOW_MS);
  }

  #keepAlive(): void {
    // Once it has seen an id, Python's httpx-sse takes any blank line for an event with no data.
    this.#write([this.#hasEventIds ? ": keep-alive\n" : ": keep-alive\n\n"]);
  }

  #encode({ id, message }: StreamEvent): Pieces {
    const fields = this.#hasEventIds ? `id: ${id}\n` : `id: ${id}\nretry: ${RETRY_MS}\n`;
    this.#hasEventIds = true;
    return message ? toEvent(message, fields) : [`${fields}data: \n\n`];
  }

  #writeStreamHead(): void {
    if (this.#outgoing.headersSent) return;
    this.#outgoing.writeHead(200, {
      "content-type": "text/event-stream",
      "cache-control": "no-cache, no-transform",
      "x-accel-buffering": "no",
    });
  }

  #write(pieces: Pieces): void {
    if (this.closed) return;
    if (!this.#keepsUnread()) {
      this.#outgoing.destroy();
      return;
    }
    this.#writeStreamHead();
    for (const piece of pieces) this.#outgoing.write(piece);
  }

  /** Counts what the client has not read yet, and says whether there is room for it. */
  #keepsUnread(): boolean {
    const unread = this.#outgoing.writableLength;
    if (unread <= SMALL_REPLY_BYTES) return true;
    if (!this.#unread) {
      this.#unread = memoryBudget.allocate(this.#owner);
      this.#outgoing.once("drain", () => {
        this.#unread?.release();
        this.#unread = undefined;
      });
    }
    return unread <= MAX_UNREAD_BYTES && this.#unread.tryKeep(unread - this.#unread.bytes);
  }

  #end(pieces: Pieces): void {
    clearInterval(this.#timer);
    endWith(this.#outgoing, pieces);
  }
}

/** Cuts a request off. Its calls are cancelled, even those that were waiting for the client to resume. */
export function dropClient(outgoing: ServerResponse | undefined): void {
  outgoing?.destroy().emit(DROPPED);
}

export function endWithJson(outgoing: ServerResponse, status: number, json: Pieces): void {
  const length = sumOf(json.map((piece) => Buffer.byteLength(piece)));
  outgoing.writeHead(status, { "content-type": "application/json", "content-length": length });
  endWith(outgoing, json);
}

function endWith(outgoing: ServerResponse, pieces: Pieces): void {
  for (const piece of pieces.slice(0, -1)) outgoing.write(piece);
  outgoing.end(pieces.at(-1));
}

function withJsonRpcVersion(message: Message): object {
  return { jsonrpc: "2.0", ...message };
}

function toEvent(message: Message, fields = ""): Pieces {
  const json = encodeJson(withJsonRpcVersion(message));
  return json.length === 1
    ? [`${fields}event: message\ndata: ${json[0]}\n\n`]
    : [`${fields}event: message\ndata: `, ...json, "\n\n"];
}
