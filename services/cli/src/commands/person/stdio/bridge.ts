import { setTimeout as sleep } from "node:timers/promises";
import {
  Failure,
  type JsonObject,
  messageOf,
  objectOf,
  parseJson,
  stringifyJson,
  toErrorObject,
} from "@toolyard/base";
import {
  ErrorCode,
  failedResult,
  isMessage,
  isRequest,
  LIST_KINDS,
  type Message,
  Meta,
  type Request,
} from "@toolyard/mcp";
import { baseUrlOf, GATEWAY_URL } from "../../../options/gateway-url.ts";
import { warn } from "../../../output/print.ts";
import { Conversation } from "./conversation.ts";
import { type GatewayLink, textsIn } from "./gateway-link.ts";

const LISTEN = "subscriptions/listen";
const RECONNECT_MS = 1000;
const GOODBYE_MS = 1000;
const INITIALIZED = { jsonrpc: "2.0", method: "notifications/initialized" };

type Write = (json: string) => Promise<void>;

/** The gateway does not know the session, as when the person has signed in again. */
class SessionGone extends Error {}

/** Carries a stdio client's messages to a gateway and back, each as the text that it came as. */
export class Bridge {
  readonly #link: GatewayLink;
  readonly #write: Write;
  readonly #conversation = new Conversation();
  readonly #closing = new AbortController();
  readonly #requests = new Map<unknown, { controller: AbortController; answered?: Promise<void> }>();
  #initialize: Request | undefined;
  /** Later messages wait for this, since they need the session that it opens. */
  #initializing: Promise<unknown> = Promise.resolve();
  #isStreaming = false;

  constructor(link: GatewayLink, write: Write) {
    this.#link = link;
    this.#write = write;
  }

  receive(line: string): void {
    const message = messageIn(line);
    if (!message) {
      const error = { code: ErrorCode.parse, message: "The line is not one JSON-RPC message." };
      void this.#send({ id: null, error });
    } else if (isRequest(message)) {
      this.#start(message, line);
    } else if ("method" in message && message.method === "notifications/cancelled") {
      this.#requests.get(message.params?.requestId)?.controller.abort();
      // Closing a modern request cancels it, but a session's call would wait to be resumed.
      if (this.#conversation.session) this.#forward(message, line);
    } else {
      this.#forward(message, line);
    }
  }

  /** Resolves once every request so far has its answer. */
  idle(): Promise<unknown> {
    return Promise.all([...this.#requests.values()].map(({ answered }) => answered));
  }

  /** Ends the conversation, so that the gateway stops its servers now rather than once they are idle. */
  async close(): Promise<void> {
    this.#closing.abort();
    for (const { controller } of this.#requests.values()) controller.abort();
    const { session, name } = this.#conversation;
    const [url, headers] = session
      ? [this.#link.url, this.#conversation.headersFor()]
      : [`${baseUrlOf(this.#link.url, GATEWAY_URL)}/api/v1/session`, { "toolyard-session": name }];
    const signal = AbortSignal.timeout(GOODBYE_MS);
    await this.#link.send({ method: "DELETE", headers, signal, isRepeatable: true }, url).catch(() => {});
  }

  #start(request: Request, line: string): void {
    const { id, method } = request;
    const controller = new AbortController();
    const { signal } = controller;
    const answered = this.#initializing
      .then(() =>
        method === LISTEN ? this.#listen(request, line, signal) : this.#ask(request, line, signal),
      )
      .catch((error) => (signal.aborted ? undefined : this.#send({ id, ...outcomeOf(request, error) })))
      .finally(() => this.#requests.delete(id));
    this.#requests.set(id, { controller, answered: method === LISTEN ? undefined : answered });
    if (method === "initialize") [this.#initialize, this.#initializing] = [request, answered];
  }

  #forward(message: Message, line: string): void {
    this.#tell(message, line).catch((error) => this.#closing.signal.aborted || warn(messageOf(error)));
  }

  /** Sends a notification, or the answer to a question. */
  async #tell(message: Message, line: string): Promise<void> {
    await this.#initializing;
    await this.#post(message, line, this.#closing.signal, this.#write).catch((error) => {
      // It concerned the session that has gone, and the next request opens another.
      if (!(error instanceof SessionGone)) throw error;
    });
    if ("method" in message && message.method === INITIALIZED.method) await this.#stream();
  }

  async #ask(request: Request, line: string, signal: AbortSignal): Promise<void> {
    const { session } = this.#conversation;
    try {
      await this.#post(request, line, signal, this.#write);
    } catch (error) {
      if (!(error instanceof SessionGone)) throw error;
      await this.#replaceSession(session);
      await this.#post(request, line, signal, this.#write);
    }
  }

  /** Several requests may find one session gone, and only the first opens another. */
  #replaceSession(gone: string | undefined): Promise<unknown> {
    const replacing = this.#initializing.then(async () => {
      if (this.#conversation.session !== gone || !this.#initialize) return;
      for (const message of [this.#initialize, INITIALIZED])
        await this.#post(message, stringifyJson(message), this.#closing.signal, async () => {});
    });
    this.#initializing = replacing.catch(() => {});
    return replacing;
  }

  /** Sends one message, and passes on what comes back. Rejects if a request is left without its answer. */
  async #post(message: Message, body: string, signal: AbortSignal, pass: Write): Promise<void> {
    const request = isRequest(message) ? message : undefined;
    const isRepeatable = request?.method !== "tools/call";
    const headers = this.#conversation.headersFor("method" in message ? message : undefined);
    const reply = await this.#link.send({ method: "POST", headers, body, signal, isRepeatable });
    const session = reply.headers["mcp-session-id"];
    if (typeof session === "string") this.#conversation.session = session;
    let last: JsonObject = {};
    try {
      for await (const text of this.#link.resumingTextsIn(reply, { headers, signal })) {
        last = objectOf(jsonIn(text));
        if (request && last.id === request.id && !last.method) {
          this.#conversation.learnFrom(request.method, objectOf(last.result));
          return await pass(text);
        }
        if (last.method) await pass(text);
      }
    } catch (error) {
      throw this.#link.lost(error, isRepeatable);
    }
    if (reply.statusCode === 404 && headers["mcp-session-id"] && last.error)
      throw new SessionGone("The session has ended.");
    if (reply.statusCode >= 300) throw refusalOf(reply.statusCode, last, this.#link.url);
    if (request) throw this.#link.lost("its reply ended early", isRepeatable);
  }

  /** Keeps a legacy session's stream of notifications open. */
  async #stream(): Promise<void> {
    if (this.#isStreaming) return;
    this.#isStreaming = true;
    const { signal } = this.#closing;
    await repeat(signal, async (isAgain) => {
      const { session } = this.#conversation;
      const headers = this.#conversation.headersFor();
      const reply = await this.#link.send({ method: "GET", headers, signal, isRepeatable: true });
      if (reply.statusCode !== 200) {
        await reply.body.dump();
        return reply.statusCode === 404
          ? this.#replaceSession(session)
          : sleep(10 * RECONNECT_MS, undefined, { signal });
      }
      if (isAgain) await this.#announceChanges(() => true);
      for await (const text of textsIn(reply)) await this.#write(text);
    });
  }

  /** Keeps a modern client's subscription open. The client sees one acknowledgement, and no end. */
  async #listen(request: Request, line: string, signal: AbortSignal): Promise<void> {
    const wanted = objectOf(request.params?.notifications);
    let isAcknowledged = false;
    const pass: Write = async (text) => {
      const { method } = objectOf(parseJson(text));
      const isAcknowledgement = method === "notifications/subscriptions/acknowledged";
      if (!isAcknowledged || (method && !isAcknowledgement)) await this.#write(text);
      else if (isAcknowledgement)
        await this.#announceChanges((kind) => wanted[`${kind}ListChanged`], {
          _meta: { [Meta.subscription]: request.id },
        });
      isAcknowledged ||= isAcknowledgement;
    };
    await this.#post(request, line, signal, pass).catch((error) => isAcknowledged || Promise.reject(error));
    if (isAcknowledged) await repeat(signal, () => this.#post(request, line, signal, pass));
  }

  /** The lists may have changed while there was no stream. */
  async #announceChanges(isWanted: (kind: string) => unknown, params?: JsonObject): Promise<void> {
    for (const kind of LIST_KINDS.filter(isWanted))
      await this.#send({ method: `notifications/${kind}/list_changed`, params });
  }

  #send(message: JsonObject): Promise<void> {
    return this.#write(stringifyJson({ jsonrpc: "2.0", ...message }));
  }
}

async function repeat(signal: AbortSignal, attempt: (isAgain: boolean) => Promise<unknown>): Promise<void> {
  for (let isAgain = false; !signal.aborted; isAgain = true) {
    // The client's own requests tell it what is wrong, if that lasts.
    await attempt(isAgain).catch(() => {});
    await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
  }
}

function messageIn(text: string): Message | undefined {
  const value = jsonIn(text);
  return isMessage(value) ? value : undefined;
}

function jsonIn(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function refusalOf(status: number, { detail, error }: JsonObject, url: string): Failure {
  const reason =
    detail ?? objectOf(error).message ?? `${url} answered HTTP ${status}. Is Toolyard running there?`;
  const advice =
    status === 401 ? ` To sign in again, run: toolyard login ${baseUrlOf(url, GATEWAY_URL)}` : "";
  return new Failure(status === 401 ? "unauthenticated" : "unavailable", `${reason}${advice}`);
}

/** A failed call is a result, as it is from the gateway, so that the model reads why. */
function outcomeOf({ method, params }: Request, error: unknown): JsonObject {
  const failure = error instanceof Failure ? error : new Failure("unavailable", messageOf(error));
  if (method !== "tools/call") return { error: toErrorObject(failure) };
  const isModern = Meta.version in objectOf(params?._meta);
  return { result: { ...failedResult(failure), ...(isModern && { resultType: "complete" }) } };
}
