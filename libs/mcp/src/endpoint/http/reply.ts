import type { ServerResponse } from "node:http";
import { type Allocation, encodeJson, memoryBudget, RateLimited, retryAfterOf, sumOf } from "@toolyard/base";
import type { Message, Response } from "../../messages.ts";
import { SMALL_REPLY_BYTES } from "./request-memory.ts";

/** This is below the idle timeouts of common proxies and clients, which start at 30 s. */
const KEEP_ALIVE_MS = 15_000;
/** A reader that falls this far behind is dropped. */
const MAX_UNREAD_BYTES = 8 * 1024 * 1024;

type Pieces = Array<string | Buffer>;

/**
 * The HTTP response to one request. It is plain JSON, which is cheapest, unless something must be
 * sent ahead of the result; then it becomes an event stream.
 */
export class Reply {
  readonly #outgoing: ServerResponse;
  readonly #keepAlive: NodeJS.Timeout | undefined;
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
    if (this.canStream) this.#keepAlive = setInterval(() => this.#write([": keep-alive\n\n"]), KEEP_ALIVE_MS);
    outgoing.on("close", () => {
      clearInterval(this.#keepAlive);
      this.#unread?.release();
      if (!outgoing.writableEnded) for (const listener of this.#onDisconnect) listener();
    });
    if (outgoing.destroyed) clearInterval(this.#keepAlive);
  }

  get closed(): boolean {
    return this.#outgoing.writableEnded || this.#outgoing.destroyed;
  }

  /** Calls the listener if the client disconnects, or is dropped, before the reply has ended. */
  onDisconnect(listener: () => void): void {
    if (this.#outgoing.destroyed) listener();
    else this.#onDisconnect.push(listener);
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

  finish(response: Response | Response[], status = this.#status): void {
    if (this.closed) return;
    if (this.#outgoing.headersSent) {
      this.#end([response].flat().flatMap(toEvent));
      return;
    }
    const json = Array.isArray(response) ? response.map(withJsonRpcVersion) : withJsonRpcVersion(response);
    clearInterval(this.#keepAlive);
    endWithJson(this.#outgoing, status, encodeJson(json));
  }

  /** Ends the response without a message. */
  close(status = 202): void {
    if (this.closed) return;
    if (!this.#outgoing.headersSent) this.#outgoing.statusCode = status;
    this.#end([]);
  }

  #write(pieces: Pieces): void {
    if (this.closed) return;
    if (!this.#keepsUnread()) {
      this.#outgoing.destroy();
      return;
    }
    if (!this.#outgoing.headersSent) {
      this.#outgoing.writeHead(200, {
        "content-type": "text/event-stream",
        "cache-control": "no-cache, no-transform",
        "x-accel-buffering": "no",
      });
    }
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
    clearInterval(this.#keepAlive);
    endWith(this.#outgoing, pieces);
  }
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

function toEvent(message: Message): Pieces {
  const json = encodeJson(withJsonRpcVersion(message));
  return json.length === 1
    ? [`event: message\ndata: ${json[0]}\n\n`]
    : ["event: message\ndata: ", ...json, "\n\n"];
}
