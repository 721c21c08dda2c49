import { getEventListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs, deferred, Failure, jsonBytes, onAbort, RpcError, settlesWithin } from "@toolyard/base";
import { errorOf, type Id, isMessage, isRequest, isResponse, type Message } from "@toolyard/mcp";
import type { HttpReply } from "../../http/http-client.ts";
import { HttpTransport, mayMeanExpired } from "../../http/http-transport.ts";
import {
  type SendOptions,
  type Transport,
  unreadableReply,
  WrongTransport,
} from "../../transport/transport.ts";
import { isSessionLost } from "./session-check.ts";

/** The time allowed for ending the session. */
const CLOSE_TIMEOUT_MS = 2000;
/** Some servers hold back a stream's headers until its first event, so the wait for them is short. */
const STREAM_OPEN_MS = 500;
const DEFAULT_RETRY_MS = 1000;
const MIN_RETRY_MS = 50;

const POST_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

/** Where an event stream has got to, for resuming it. */
interface StreamPosition {
  lastEventId?: string;
  retryMs: number;
}

/** Streamable HTTP, in both eras. It has a session only if a legacy server gives it one. */
export class StreamableHttpTransport extends HttpTransport implements Transport {
  readonly #session: Record<string, string> = {};
  readonly #streams = new Set<AbortController>();
  /** A controller that nothing listens to any more serves the next request, since making one is slow on Node 20. */
  readonly #unusedStreams: AbortController[] = [];
  /** The request that opened the session. */
  #initialize: string | Buffer = "";
  #sessionCheck: Promise<void> | undefined;
  /** When the first of the server's latest run of `Retry-After` headers runs out. */
  #busyUntil: number | undefined;

  send(message: Message, { headers = {}, signal }: SendOptions): Promise<void> {
    if (isRequest(message)) return this.#withStream(signal, (stop) => this.#post(message, headers, stop));
    return this.outbox.send((stop) => this.#post(message, headers, stop));
  }

  async initialized(version: string): Promise<void> {
    this.#session["mcp-protocol-version"] = version;
    if (!this.hasSession) return;
    const opened = deferred();
    this.#withStream(undefined, (stop) => this.#readSessionStream(opened.resolve, stop)).catch(opened.reject);
    await settlesWithin(opened.promise, STREAM_OPEN_MS);
  }

  async close(): Promise<void> {
    for (const stream of this.#streams) stream.abort();
    await this.outbox.flush();
    if (!this.hasSession) return;
    await this.client
      .request({ method: "DELETE", headers: this.#session, signal: AbortSignal.timeout(CLOSE_TIMEOUT_MS) })
      .then(
        (reply) => reply.body.resume(),
        // The server will expire the session by itself.
        () => {},
      );
  }

  get hasSession(): boolean {
    return "mcp-session-id" in this.#session;
  }

  async #withStream(
    signal: AbortSignal | undefined,
    work: (stop: AbortSignal) => Promise<void>,
  ): Promise<void> {
    const stream = this.#unusedStreams.pop() ?? new AbortController();
    this.#streams.add(stream);
    const removeAbortListener = signal && onAbort(signal, () => stream.abort(signal.reason));
    try {
      await work(stream.signal);
    } catch (error) {
      throw this.client.classifyError(error, stream.signal);
    } finally {
      removeAbortListener?.();
      this.#streams.delete(stream);
      if (!stream.signal.aborted && getEventListeners(stream.signal, "abort").length === 0)
        this.#unusedStreams.push(stream);
    }
  }

  async #post(message: Message, extra: Record<string, string>, signal: AbortSignal): Promise<void> {
    const id = isRequest(message) ? message.id : undefined;
    const body = jsonBytes({ jsonrpc: "2.0", ...message });
    const headers = Object.assign({}, extra, this.#session, POST_HEADERS);
    const reply = await this.client.request({ method: "POST", headers, body, signal });
    if (reply.status >= 300) return this.#handleErrorStatus(reply, id);
    this.#busyUntil = undefined;
    const session = reply.headers["mcp-session-id"];
    if (typeof session === "string" && "method" in message && message.method === "initialize") {
      this.#session["mcp-session-id"] = session;
      this.#initialize = body;
    }
    if (id === undefined) return void reply.body.resume();

    if (reply.isEventStream) await this.#readResponseStream(reply, id, signal);
    else this.events.message((await this.client.readBody(reply)).message, id);
    if (this.events.awaits(id)) throw unreadableReply(this.client.server, "it holds no JSON-RPC response");
  }

  async #handleErrorStatus(reply: HttpReply, id: Id | undefined): Promise<void> {
    const { bytes, message } = await this.client.readBody(reply);
    const headers = { ...this.#session, ...POST_HEADERS };
    if (this.hasSession) {
      await this.throwIfExpired(reply.status, { headers });
      if (reply.status >= 500) await this.#expireIfLost(reply, headers);
    }
    const isAuthError = reply.status === 401 || reply.status === 403;
    const isAnswer =
      isMessage(message) && isResponse(message) && id !== undefined && String(message.id) === String(id);
    const error = isAnswer && !isAuthError && errorOf(message);
    throw error ? new RpcError(error, reply.retryAfterSeconds) : this.client.errorFor(reply, bytes);
  }

  /** The refused request may have run, so it is not sent again. The next one gets a new session. */
  async #expireIfLost({ retryAfterSeconds }: HttpReply, headers: Record<string, string>): Promise<void> {
    if (retryAfterSeconds !== undefined) {
      this.#busyUntil ??= Date.now() + retryAfterSeconds * 1000;
      if (Date.now() < this.#busyUntil) return;
      this.#busyUntil = undefined;
    }
    this.#sessionCheck ??= isSessionLost(this.client, headers, this.#initialize).then((isLost) => {
      this.#sessionCheck = undefined;
      if (isLost) this.events.expired();
    });
    await this.#sessionCheck;
  }

  /** Reads a request's stream. A legacy server may close it early, for us to resume where it stopped. */
  async #readResponseStream(first: HttpReply, id: Id, signal: AbortSignal): Promise<void> {
    const position: StreamPosition = { retryMs: DEFAULT_RETRY_MS };
    for (let reply = first; reply.isEventStream; reply = await this.#get(position, signal)) {
      const canResume = (): boolean => this.hasSession && position.lastEventId !== undefined;
      await this.#read(reply, position, id).catch((error) => {
        // After a message over a limit, resuming would only bring the same message again.
        if (error instanceof Failure || !canResume()) throw error;
      });
      if (!this.events.awaits(id) || !canResume()) return;
      await sleep(position.retryMs, undefined, { signal });
    }
  }

  /** Holds the session's GET stream open, for what the server says outside a request's own stream. */
  async #readSessionStream(onOpen: () => void, signal: AbortSignal): Promise<void> {
    const position: StreamPosition = { retryMs: DEFAULT_RETRY_MS };
    let wasOpen = false;
    for (let failures = 0; !signal.aborted; failures++) {
      const reply = await this.#get(position, signal).catch(() => undefined);
      onOpen();
      if (reply?.isEventStream) {
        wasOpen = true;
        failures = 0;
        await this.#read(reply, position).catch(() => {});
      } else if (reply && !wasOpen && reply.retryAfterSeconds === undefined) {
        return;
      } else if (mayMeanExpired(reply?.status)) {
        return this.events.expired();
      }
      const waitMs = reply?.isEventStream ? position.retryMs : backoffMs(failures, reply?.retryAfterSeconds);
      await sleep(waitMs, undefined, { signal });
    }
  }

  async #get({ lastEventId }: StreamPosition, signal: AbortSignal): Promise<HttpReply> {
    const headers = {
      ...this.#session,
      accept: "text/event-stream",
      ...(lastEventId && { "last-event-id": lastEventId }),
    };
    const reply = await this.client.request({ method: "GET", headers, signal }).catch((error) => {
      // The request has already started, so a failure to connect here does not mean that it did not run.
      throw signal.aborted ? error : unreadableReply(this.client.server, "its stream broke off");
    });
    if (!reply.isEventStream) reply.body.resume();
    return reply;
  }

  #read(reply: HttpReply, position: StreamPosition, stream?: Id): Promise<void> {
    return this.client.readEvents(
      reply,
      ({ id, event }, message) => {
        // Some HTTP+SSE servers open their stream for a POST too.
        if (event === "endpoint" && stream !== undefined && !this.#session["mcp-protocol-version"])
          throw new WrongTransport(
            "unavailable",
            `Server "${this.client.server}" speaks HTTP+SSE. Set its "type" to "sse".`,
          );
        position.lastEventId = id ?? position.lastEventId;
        this.events.message(message, stream);
        // A server that leaves an answered stream open must not tie up our socket.
        if (stream !== undefined && !this.events.awaits(stream)) {
          setTimeout(() => reply.body.destroy(), STREAM_OPEN_MS).unref();
        }
      },
      (retryMs) => {
        position.retryMs = Math.min(Math.max(retryMs, MIN_RETRY_MS), 60_000);
      },
    );
  }
}
