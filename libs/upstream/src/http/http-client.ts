import { pipeline, Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { Failure, isExpected, readThrottle, withFields } from "@toolyard/base";
import { type HttpTarget, isSecretName, maskSecrets } from "@toolyard/config";
import { ConnectError, type HttpAgent, networkReasonOf, parseRetryAfter } from "@toolyard/http-client";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Dispatcher } from "undici";
import { parseMessage } from "../transport/parse-message.ts";
import { HttpStatusError, MAX_MESSAGE_BYTES, unreadableReply } from "../transport/transport.ts";
import { type BearerAuth, challengeIn } from "./bearer-auth.ts";
import type { Cookies } from "./cookies.ts";
import { isFollowed, MAX_REDIRECTS, shown } from "./redirects.ts";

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
  method: string;
  url?: URL;
  headers: Record<string, string>;
  body?: string | Buffer;
  signal: AbortSignal;
}

export interface HttpReply {
  status: number;
  headers: Dispatcher.ResponseData["headers"];
  isEventStream: boolean;
  /** Set if the server is busy or away, and says for how long. */
  retryAfterSeconds?: number;
  /** Where a redirect that was not followed leads. */
  location?: URL;
  body: Readable;
}

export interface HttpClientOptions {
  agent: HttpAgent;
  cookies: Cookies;
  auth?: BearerAuth;
  /** Replaces the rule for redirects within the origin. */
  follows?: typeof isFollowed;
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
  readonly #cookies: Cookies;
  readonly #auth: BearerAuth | undefined;
  readonly #follows: typeof isFollowed;
  readonly #maxBytes: number;
  readonly #maxListValues: number | undefined;

  constructor(
    server: string,
    target: HttpTarget,
    { agent, cookies, auth, limits, follows }: HttpClientOptions,
  ) {
    this.#follows = follows ?? isFollowed;
    this.server = server;
    this.url = target.url;
    this.#maxBytes = limits?.bytes ?? MAX_MESSAGE_BYTES;
    this.#maxListValues = limits?.listValues;
    this.#secrets = target.secrets;
    const configured = Object.entries(target.headers).map(([name, value]) => [name.toLowerCase(), value]);
    this.#headers = { "user-agent": "toolyard", ...Object.fromEntries(configured) };
    this.#agent = agent;
    this.#cookies = cookies;
    // A user and a password in the URL have become this header, and take the place of OAuth.
    this.#auth = "authorization" in this.#headers ? undefined : auth;
  }

  request(request: HttpRequest): Promise<HttpReply> {
    const send = (token?: string): Promise<HttpReply> =>
      this.#send(
        token
          ? { ...request, headers: withFields(request.headers, { authorization: `Bearer ${token}` }) }
          : request,
      );
    return this.#auth?.send(send, request.signal) ?? send();
  }

  async #send(request: HttpRequest, redirects = 0): Promise<HttpReply> {
    const { url = this.url, method, signal } = request;
    const sent: Record<string, string | undefined> = withFields(this.#headers, request.headers);
    sent.cookie = this.#cookies.headerFor(url, this.#headers.cookie);
    const { statusCode, headers, body } = await this.#agent
      .request(url, { method, headers: sent, body: request.body, signal })
      .catch((error) => {
        throw this.classifyError(error, signal);
      });
    // Readers see errors through iteration; a body that is abandoned must not raise them elsewhere.
    body.on("error", () => {});
    if (headers["set-cookie"]) await this.#cookies.accept(url, headers["set-cookie"]);
    const isRedirect = statusCode >= 300 && statusCode < 400 && headers.location !== undefined;
    const location = isRedirect ? URL.parse(String(headers.location), url.href) : null;
    const isOwn = location?.origin === this.url.origin;
    if (location && isOwn && this.#follows(statusCode, method, url, location)) {
      void body.dump();
      if (redirects < MAX_REDIRECTS) return this.#send({ ...request, url: location }, redirects + 1);
      throw new HttpStatusError(
        this.server,
        statusCode,
        `it is over the limit of ${MAX_REDIRECTS} redirects`,
      );
    }
    const hasBody = method !== "HEAD" && statusCode !== 204 && statusCode !== 304;
    // Servers label such a reply with the length and the encoding of a body that it does not have.
    if (!hasBody) body.resume();
    const decoder = DECODERS.get(String(headers["content-encoding"]).toLowerCase());
    return {
      status: statusCode,
      headers,
      isEventStream: /^text\/event-stream/i.test(String(headers["content-type"])),
      retryAfterSeconds: [429, 503].includes(statusCode)
        ? parseRetryAfter(headers["retry-after"])
        : undefined,
      location: location ?? undefined,
      body: hasBody ? decoded(body, decoder) : Readable.from([]),
    };
  }

  /** Resolves a URL that the server sent. Another origin is refused, since it would be sent the credentials. */
  resolveSameOrigin(reference: string): URL {
    const url = URL.parse(reference, this.url.href);
    if (url?.origin === this.url.origin) return url;
    throw new Failure(
      "unavailable",
      `Server "${this.server}" points to another origin (${url?.origin}). If you trust it, make that its URL.`,
    );
  }

  /** The whole body, and the message in it if it is JSON. */
  readBody(reply: HttpReply): Promise<{ bytes: Buffer; message: unknown }> {
    return this.readWhole(reply, async (bytes) => ({
      bytes,
      message: await parseMessage(bytes, this.#maxListValues),
    }));
  }

  /** The body counts against the memory budget until `convert` has finished with it. */
  async readWhole<Result>({ body }: HttpReply, convert: (bytes: Buffer) => Promise<Result>): Promise<Result> {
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
      return await convert(Buffer.concat(chunks.splice(0)));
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
    const { status, location, retryAfterSeconds } = reply;
    if (location) {
      const place = location.origin === this.url.origin ? "" : "another origin, ";
      const detail = `it points to ${place}${shown(location)}. If you trust that, make it the server's URL`;
      return new HttpStatusError(this.server, status, maskSecrets(detail, this.#secrets));
    }
    const text = body.toString("utf8", 0, MAX_ERROR_BYTES);
    const masked = /^\s*</.test(text)
      ? ""
      : maskSecrets(text, [...this.#secrets, ...(this.#auth?.tokens ?? [])]);
    const detail = masked.replace(/\s+/g, " ").trim().slice(0, MAX_DETAIL_LENGTH);
    const challenge = challengeIn(reply);
    // A server that is sent a key, and offers no OAuth, has refused that key.
    const [key] = Object.entries(this.#headers).find(([name, value]) => value && isSecretName(name)) ?? [];
    const isKeyRefused =
      key && !this.#auth?.tokens.length && !challenge?.header.includes("resource_metadata");
    if (!this.#auth?.canSignIn || !challenge || isKeyRefused)
      return new HttpStatusError(this.server, status, detail, retryAfterSeconds);
    const advice =
      key && !this.#auth.tokens.length ? ` If its ${key} header should be enough, check that key.` : "";
    const need = reply.status === 403 ? "a sign-in with more scopes" : "a sign-in";
    return new Failure(
      "sign_in_needed",
      `Server "${this.server}" needs ${need}: it answered HTTP ${reply.status}${detail && ` (${detail})`}.${advice}`,
    );
  }

  /** Turns an error from the network into one that says whether the request may have run. */
  classifyError(error: unknown, signal: AbortSignal): unknown {
    if (signal.aborted) return signal.reason;
    if (isExpected(error)) return error;
    const why = maskSecrets(networkReasonOf(error), this.#secrets);
    if (error instanceof ConnectError) {
      return new Failure("unavailable", `Server "${this.server}" cannot be reached: ${why}.`);
    }
    return unreadableReply(this.server, why);
  }
}

function decoded(body: Readable, decoder: (() => Transform) | undefined): Readable {
  return decoder ? pipeline(body, decoder(), () => {}) : body;
}
