import { setMaxListeners } from "node:events";
import { deferred, jsonBytes } from "@toolyard/base";
import { isRequest, type Message } from "@toolyard/mcp";
import { type HttpClient, TooLarge } from "../../http/http-client.ts";
import { HttpTransport } from "../../http/http-transport.ts";
import type { Transport, TransportEvents } from "../../transport/transport.ts";

/** The HTTP+SSE transport of 2024-11-05: one stream brings every message, and names where to post ours. */
export class SseTransport extends HttpTransport implements Transport {
  /** The stream itself is the session. */
  readonly hasSession = true;
  readonly #endpoint = deferred<URL>();
  readonly #stop = new AbortController();

  constructor(client: HttpClient, events: TransportEvents) {
    super(client, events);
    setMaxListeners(0, this.#stop.signal);
    let reason = "closed its event stream";
    this.#listen()
      .catch((error) => {
        if (error instanceof TooLarge) reason = error.reason;
        this.#endpoint.reject(client.classifyError(error, this.#stop.signal));
      })
      // The delay lets a request that waits for the endpoint fail with the precise error first.
      .then(() => setImmediate(() => events.closed(reason)));
  }

  send(message: Message): Promise<void> {
    if (!isRequest(message)) return this.outbox.send((signal) => this.#post(message, signal));
    return this.#post(message, this.#stop.signal).catch((error) => {
      throw this.client.classifyError(error, this.#stop.signal);
    });
  }

  async close(): Promise<void> {
    await this.outbox.flush();
    this.#stop.abort();
  }

  async #listen(): Promise<void> {
    const headers = { accept: "text/event-stream" };
    const reply = await this.client.request({ method: "GET", headers, signal: this.#stop.signal });
    if (!reply.isEventStream) throw this.client.errorFor(reply, (await this.client.readBody(reply)).bytes);
    await this.client.readEvents(reply, ({ event, data }, message) => {
      if (event === "endpoint") this.#endpoint.resolve(this.client.resolveSameOrigin(data));
      else this.events.message(message);
    });
  }

  async #post(message: Message, signal: AbortSignal): Promise<void> {
    const endpoint = { url: await this.#endpoint.promise, headers: { "content-type": "application/json" } };
    const reply = await this.client.request({
      ...endpoint,
      method: "POST",
      body: jsonBytes({ jsonrpc: "2.0", ...message }),
      signal,
    });
    const { bytes } = await this.client.readBody(reply);
    if (reply.status < 300) return;
    await this.throwIfExpired(reply.status, endpoint);
    throw this.client.errorFor(reply, bytes);
  }
}
