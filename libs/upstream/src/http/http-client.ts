import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { Failure, readThrottle } from "@toolyard/base";
import { type HttpTarget, maskSecrets } from "@toolyard/config";
import { ConnectError, type HttpAgent, networkReasonOf } from "@toolyard/http-client";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Dispatcher } from "undici";
import { parseMessage } from "../transport/parse-message.ts";
import { HttpStatusError, MAX_MESSAGE_BYTES, unreadableReply } from "../transport/transport.ts";
import { type BearerAuth, challengeIn } from "./bearer-auth.ts";

const MAX_REDIRECTS = 5;
const MAX_DETAIL_LENGTH = 200;
/** How much of an error's body is searched for secrets. It is far more than is shown, so none is shown cut. */
const MAX_ERROR_BYTES = 1024 * 1024;
/** The event parser counts a field's name too, while its line is unfinished. */
const EVENT_FRAMING = "data: \r".length;

const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

export interface HttpRequest {
  method: "GET" | "POST" | "DELETE";
  url?: URL;
  headers: Record<string, string>;
  body?: string | Buffer;
  signal: AbortSignal;
}

export interface HttpReply {
  status: number;
  headers: Dispatcher.ResponseData["headers"];
  isEventStream: boolean;
  body: Readable;
}

export interface HttpClientOptions {
  agent: HttpAgent;
  auth?: BearerAuth;
  /** Replaces the default bounds on a message from the server. */
  limits?: { bytes: number; listValues: number };
}

/** The server sent a message that is over the limit. */
export class TooLarge extends Failure {
  /** Continues the sentence `Server "x" …`. */
  readonly reason: string;

  constructor(server: string, maxBytes: number) {
    const reason = `sent a message over the limit of ${maxBytes / 2 ** 20} MiB`;
    super("outcome_unknown", `Server "${server}" ${reason}.`);
    this.reason = reason;
  }
}

/** HTTP to one server: its headers, redirects within its origin, and bounded, decoded bodies. */
export class HttpClient {
  readonly server: string;
  readonly url: URL;
  readonly #secrets: string[];
  readonly #headers: Record<string, string>;
  readonly #agent: HttpAgent;
  readonly #auth: BearerAuth | undefined;
  readonly #maxBytes: number;
  readonly #maxListValues: number | undefined;

  constructor(server: string, target: HttpTarget, { agent, auth, limits }: HttpClientOptions) {
    this.server = server;
    this.url = target.url;
    this.#maxBytes = limits?.bytes ?? MAX_MESSAGE_BYTES;
    this.#maxListValues = limits?.listValues;
    this.#secrets = target.secrets;
    const configured = Object.entries(target.headers).map(([name, value]) => [name.toLowerCase(), value]);
    this.#headers = { "user-agent": "toolyard", ...Object.fromEntries(configured) };
    this.#agent = agent;
    // A user and a password in the URL have become this header, and take the place of OAuth.
    this.#auth = "authorization" in this.#headers ? undefined : auth;
  }

  request(request: HttpRequest): Promise<HttpReply> {
    const send = (token?: string): Promise<HttpReply> =>
      this.#send(
        token ? { ...request, headers: { ...request.headers, authorization: `Bearer ${token}` } } : request,
      );
    return this.#auth?.send(send, request.signal) ?? send();
  }

  async #send({ url = this.url, ...request }: HttpRequest, redirects = 0): Promise<HttpReply> {
    const { statusCode, headers, body } = await this.#agent
      .request(url, {
        ...request,
        headers: { ...this.#headers, ...request.headers },
      })
      .catch((error) => {
        throw this.classifyError(error, request.signal);
      });
    // Readers see errors through iteration; a body that is abandoned must not raise them elsewhere.
    body.on("error", () => {});
    if (isRedirect(statusCode) && redirects < MAX_REDIRECTS) {
      void body.dump();
      const location = this.resolveSameOrigin(String(headers.location), url);
      return this.#send({ ...request, url: location }, redirects + 1);
    }
    const decoder = DECODERS.get(String(headers["content-encoding"]).toLowerCase());
    return {
      status: statusCode,
      headers,
      isEventStream: /^text\/event-stream/i.test(String(headers["content-type"])),
      body: decoder ? pipeline(body, decoder(), () => {}) : body,
    };
  }

  /** Resolves a URL that the server sent. Another origin is refused, since it would be sent the credentials. */
  resolveSameOrigin(reference: string, base: URL = this.url): URL {
    const url = URL.parse(reference, base.href);
    if (url?.origin === this.url.origin) return url;
    throw new Failure(
      "unavailable",
      `Server "${this.server}" points to another origin (${url?.origin}). If you trust it, make that its URL.`,
    );
  }

  /** The whole body, and the message in it if it is JSON. */
  async readBody({ body }: HttpReply): Promise<{ bytes: Buffer; message: unknown }> {
    const throttle = readThrottle.open(this.server);
    body.once("error", throttle.end);
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of body) {
        size += chunk.length;
        if (size > this.#maxBytes) throw new TooLarge(this.server, this.#maxBytes);
        chunks.push(chunk);
        await throttle.add(chunk.length);
      }
      const bytes = Buffer.concat(chunks.splice(0));
      return { bytes, message: await parseMessage(bytes, this.#maxListValues) };
    } finally {
      throttle.end();
    }
  }

  /** `onEvent` gets each event in order, with the message in it if its data is JSON. */
  async readEvents(
    { body }: HttpReply,
    onEvent: (event: EventSourceMessage, message: unknown) => void,
    onRetry?: (ms: number) => void,
  ): Promise<void> {
    const decoder = new TextDecoder();
    const throttle = readThrottle.open(this.server);
    body.once("error", throttle.end);
    const events: EventSourceMessage[] = [];
    const parser = createParser({
      onEvent: (event) => events.push(event),
      // A stream of keep-alives is not a message that grows.
      onComment: throttle.end,
      onRetry,
      maxBufferSize: this.#maxBytes + EVENT_FRAMING,
      onError: (error) => {
        if (error.type === "max-buffer-size-exceeded") throw new TooLarge(this.server, this.#maxBytes);
      },
    });
    const feed = async (text: string): Promise<void> => {
      parser.feed(text);
      for (const event of events.splice(0)) {
        // The parser's own limit is in characters, and holds only between chunks.
        if (Buffer.byteLength(event.data) > this.#maxBytes) throw new TooLarge(this.server, this.#maxBytes);
        const message = parseMessage(event.data, this.#maxListValues);
        onEvent(event, message instanceof Promise ? await message : message);
        throttle.end();
      }
    };
    try {
      for await (const chunk of body) {
        await throttle.add(chunk.length);
        await feed(decoder.decode(chunk, { stream: true }));
      }
      // The parser holds back a last CR until it knows whether an LF follows.
      await feed("\n");
    } finally {
      throttle.end();
    }
  }

  errorFor(reply: HttpReply, body: Buffer): Failure {
    if (isRedirect(reply.status)) {
      return new HttpStatusError(
        this.server,
        reply.status,
        `it is over the limit of ${MAX_REDIRECTS} redirects`,
      );
    }
    const text = body.toString("utf8", 0, MAX_ERROR_BYTES);
    const masked = /^\s*</.test(text)
      ? ""
      : maskSecrets(text, [...this.#secrets, ...(this.#auth?.tokens ?? [])]);
    const detail = masked.replace(/\s+/g, " ").trim().slice(0, MAX_DETAIL_LENGTH);
    if (!this.#auth || !challengeIn(reply)) return new HttpStatusError(this.server, reply.status, detail);
    const need = reply.status === 403 ? "a sign-in with more scopes" : "a sign-in";
    return new Failure(
      "sign_in_needed",
      `Server "${this.server}" needs ${need}: it answered HTTP ${reply.status}${detail && ` (${detail})`}.`,
    );
  }

  /** Turns an error from the network into one that says whether the request may have run. */
  classifyError(error: unknown, signal: AbortSignal): unknown {
    if (signal.aborted) return signal.reason;
    if (error instanceof Failure) return error;
    const why = maskSecrets(networkReasonOf(error), this.#secrets);
    if (error instanceof ConnectError) {
      return new Failure("unavailable", `Server "${this.server}" cannot be reached: ${why}.`);
    }
    return unreadableReply(this.server, why);
  }
}

/** Only 307 and 308 preserve the method and the body. */
function isRedirect(status: number): boolean {
  return status === 307 || status === 308;
}
