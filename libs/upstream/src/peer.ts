import {
  deferred,
  Failure,
  InFlight,
  type JsonObject,
  messageOf,
  objectOf,
  onAbort,
  RpcError,
} from "@toolyard/base";
import {
  errorOf,
  type Id,
  isId,
  isMessage,
  isRequest,
  isResponse,
  type Message,
  Meta,
  type Notification,
  type Response,
} from "@toolyard/mcp";
import { type Listener, Questions } from "./questions.ts";
import { type Transport, type TransportEvents, unreadableReply } from "./transports/transport.ts";

/** How long a cancelled call is taken to be still running, unless the server says that it has ended. */
const ABANDONED_MS = 60_000;

export interface RequestOptions {
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** Present for a caller's request: it hears the notifications and questions that belong to it. */
  listener?: Listener;
  /** For a `subscriptions/listen` request. */
  onNotification?(notification: Notification): void;
  /** In modern HTTP, closing the request is its cancellation. */
  cancelsByClosing?: boolean;
}

export interface PeerOptions {
  server: string;
  /** Whether the calls on this connection may be different callers'. */
  shared: boolean;
  openTransport(events: TransportEvents): Transport;
  /** Whether a caller has used it. From then on, stderr may hold what a caller sent. */
  hasServed(): boolean;
  /** A notification that belongs to no request. */
  onNotice(notification: Notification): void;
}

interface Pending extends RequestOptions {
  progressToken: unknown;
  resolve(result: JsonObject): void;
  reject(error: unknown): void;
}

/** JSON-RPC with one server: our own ids, cancellation, and finding whose each message is. */
export class Peer {
  readonly transport: Transport;
  readonly questions = new Questions((response) => this.#sendQuietly(response));
  /** Is asked for the roots while its call is being prepared, before the call itself is sent. */
  rootsListener: Listener | undefined;
  readonly #options: PeerOptions;
  readonly #pending = new InFlight<Pending, Id>();
  readonly #abandoned = new Map<Id, NodeJS.Timeout>();
  readonly #ended = deferred<string>();
  #nextId = 1;
  #closing: Promise<void> | undefined;
  #endReason: string | undefined;
  #expired = false;
  /** Up to two of those who have made calls. */
  readonly #people = new Set<string>();

  constructor(options: PeerOptions) {
    this.#options = options;
    this.transport = options.openTransport({
      message: (value, stream) => {
        try {
          return this.#receive(value, stream);
        } catch {
          // This runs in a stream's event, where a throw would end the process and every other call.
          return false;
        }
      },
      awaits: (id) => this.#pending.get(id) !== undefined,
      expired: () => this.expire(),
      closed: (reason) => void this.close(reason),
    });
  }

  /** Resolves with the reason, which continues the sentence `Server "x" …`. */
  get ended(): Promise<string> {
    return this.#ended.promise;
  }

  get isOpen(): boolean {
    return this.#endReason === undefined && !this.#expired;
  }

  get isExpired(): boolean {
    return this.#expired;
  }

  get isIdle(): boolean {
    return this.#pending.size === 0;
  }

  /** The last lines that the server printed, while they are fit for anyone to read. */
  get stderr(): string | undefined {
    return this.#options.hasServed() ? undefined : this.transport.stderr?.();
  }

  noteCaller(person: string): void {
    if (this.#people.size < 2) this.#people.add(person);
  }

  request(method: string, params: JsonObject, options: RequestOptions = {}): Promise<JsonObject> {
    const { signal, headers } = options;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#endReason) throw new Failure("unavailable", this.#describeEnd());
      const id = this.#nextId++;
      const meta = objectOf(params._meta);
      const { progressToken } = meta;
      // Two callers may choose the same token, so the server is given our id in its place.
      const sent =
        progressToken === undefined ? params : { ...params, _meta: { ...meta, progressToken: id } };
      const forget = signal && onAbort(signal, () => this.#cancel(id, signal.reason));
      const settle =
        <T>(finish: (value: T) => void) =>
        (value: T): void => {
          forget?.();
          remove();
          finish(value);
          if (this.#expired) this.expire();
        };
      const pending = { progressToken, resolve: settle(resolve), reject: settle(reject), ...options };
      const remove = this.#pending.add(pending, id);
      this.transport
        .send({ id, method, params: sent }, { headers, signal })
        ?.catch((error) => this.#pending.get(id)?.reject(error));
    });
  }

  async notify(method: string, params?: JsonObject): Promise<void> {
    await this.transport.send({ method, params }, {});
  }

  /** Takes no more calls, and closes once each request in flight has had its own answer. */
  expire(): void {
    this.#expired = true;
    if (this.isIdle) void this.close("forgot its session");
  }

  close(reason = "was disconnected"): Promise<void> {
    if (this.#endReason === undefined) {
      this.#endReason = reason;
      this.#closing = this.transport.close();
      for (const pending of this.#pending) {
        const ending = pending.listener
          ? " The outcome of the call is unknown, and it was not sent again."
          : "";
        pending.reject(new Failure("outcome_unknown", this.#describeEnd() + ending));
      }
      for (const timer of this.#abandoned.values()) clearTimeout(timer);
      this.questions.withdrawAll();
      this.#ended.resolve(reason);
    }
    return this.#closing ?? Promise.resolve();
  }

  #describeEnd(): string {
    const { stderr } = this;
    return `Server "${this.#options.server}" ${this.#endReason}${stderr ? `:\n${stderr}` : "."}`;
  }

  #cancel(id: Id, reason: unknown): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    if (!pending.cancelsByClosing) {
      this.#sendQuietly({
        method: "notifications/cancelled",
        params: { requestId: id, reason: messageOf(reason) },
      });
      if (pending.listener && this.#options.shared) {
        this.#abandoned.set(id, setTimeout(() => this.#abandoned.delete(id), ABANDONED_MS).unref());
      }
    }
    pending.reject(reason);
  }

  #sendQuietly(message: Message): void {
    // Nobody waits for these, and a connection that cannot carry them reports itself.
    if (this.#endReason === undefined) this.transport.send(message, {})?.catch(() => {});
  }

  #receive(value: unknown, stream: Id | undefined): boolean {
    if (!isMessage(value)) {
      const { id, method } = objectOf(value);
      if (isId(id) && method === undefined && "jsonrpc" in objectOf(value)) {
        this.#pending
          .get(id)
          ?.reject(unreadableReply(this.#options.server, "it has neither a result nor an error"));
      }
      return false;
    }
    if (isResponse(value)) this.#settle(value, stream);
    else if (isRequest(value))
      this.questions.receive(
        value,
        (value.method === "roots/list" && this.rootsListener) || this.#listenerOf(stream),
      );
    else this.#hear({ method: value.method, params: value.params ?? undefined }, stream);
    return true;
  }

  #settle(response: Response, stream: Id | undefined): void {
    const id = response.id ?? stream ?? "";
    clearTimeout(this.#abandoned.get(id));
    this.#abandoned.delete(id);
    const error = errorOf(response);
    if (error) this.#pending.get(id)?.reject(new RpcError(error));
    else if ("result" in response) this.#pending.get(id)?.resolve(response.result);
  }

  #hear(notification: Notification, stream: Id | undefined): void {
    const { method, params = {} } = notification;
    const subscription = objectOf(params._meta)[Meta.subscription];
    if (isId(subscription)) {
      this.#pending.get(subscription)?.onNotification?.(notification);
    } else if (method === "notifications/progress") {
      const pending = isId(params.progressToken) ? this.#pending.get(params.progressToken) : undefined;
      if (pending?.progressToken === undefined) return;
      pending.listener?.notify({ method, params: { ...params, progressToken: pending.progressToken } });
    } else if (method === "notifications/cancelled") {
      this.questions.withdraw(params.requestId);
    } else {
      const aboutServer = method.endsWith("/list_changed") || method === "notifications/resources/updated";
      // A log line that names no call may be about someone else's, which has just ended.
      const isAnyones = stream === undefined && this.#options.shared && this.#people.size > 1;
      const listener = aboutServer || isAnyones ? undefined : this.#listenerOf(stream);
      if (listener) listener.notify(notification);
      else this.#options.onNotice(notification);
    }
  }

  /** The call that a message belongs to. Among several callers' calls it is never guessed. */
  #listenerOf(stream: Id | undefined): Listener | undefined {
    if (stream !== undefined) return this.#pending.get(stream)?.listener;
    const listeners = [...this.#pending].flatMap((pending) => pending.listener ?? []);
    if (!this.#options.shared) return listeners.at(-1);
    return listeners.length === 1 && this.#abandoned.size === 0 ? listeners[0] : undefined;
  }
}
