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
  messageWithoutUnset,
  type Notification,
  type Response,
  withoutHop,
} from "@toolyard/mcp";
import { type Transport, type TransportEvents, unreadableReply } from "../transport/transport.ts";
import { type CallListener, OpenQuestions } from "./open-questions.ts";
import { isTaskStatus, relatedTaskOf, type TaskRoute, TaskRoutes } from "./task-routes.ts";

/** How long a cancelled call is assumed to be still running, unless the server responds to it. */
const CANCELLED_CALL_MS = 60_000;

export interface RequestOptions {
  signal?: AbortSignal;
  headers?: Record<string, string>;
  /** Present for a caller's request. It receives the notifications and questions that belong to the request. */
  listener?: CallListener;
  /** For a `subscriptions/listen` request. */
  onNotification?(notification: Notification): void;
  /** Says whether the result is a task. It runs before the next message is read, which may be the task's. */
  routeTask?(result: JsonObject): TaskRoute | undefined;
  /** In modern HTTP, closing the request is its cancellation. */
  cancelsByClosing?: boolean;
}

export interface PeerOptions {
  server: string;
  /** Whether calls from different callers may use the connection. */
  shared: boolean;
  openTransport(events: TransportEvents): Transport;
  /** Whether a caller has used the connection. From then on, stderr may contain what a caller sent. */
  hasServedCalls(): boolean;
  /** Receives a notification that belongs to no request. */
  onUnattributed(notification: Notification): void;
}

interface PendingRequest extends RequestOptions {
  progressToken: unknown;
  resolve(result: JsonObject): void;
  reject(error: unknown): void;
}

/** JSON-RPC with one server. It assigns request ids, cancels requests, and routes each message to its call. */
export class JsonRpcPeer {
  readonly transport: Transport;
  readonly questions = new OpenQuestions((response) => this.#sendBestEffort(response));
  /** Answers `roots/list` while its call is being prepared, before the call itself is sent. */
  rootsListener: CallListener | undefined;
  isExpired = false;
  readonly #options: PeerOptions;
  readonly #pending = new InFlight<PendingRequest, Id>();
  readonly #cancelledCalls = new Map<Id, NodeJS.Timeout>();
  readonly #tasks = new TaskRoutes((id) => this.#rememberCancelled(id));
  readonly #ended = deferred<string>();
  /** Resolves with the reason, which continues the sentence `Server "x" …`. */
  readonly ended = this.#ended.promise;
  #nextId = 1;
  #closing: Promise<void> | undefined;
  #endReason: string | undefined;
  /** The people who have made calls. It stops at two, since only "more than one" matters. */
  readonly #people = new Set<string>();

  constructor(options: PeerOptions) {
    this.#options = options;
    this.transport = options.openTransport({
      message: (value, stream) => {
        try {
          return this.#receive(messageWithoutUnset(value), stream);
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

  get isOpen(): boolean {
    return this.#endReason === undefined && !this.isExpired;
  }

  get isIdle(): boolean {
    return this.#pending.size === 0;
  }

  /** The last lines that the server printed, unless they may contain a caller's data. */
  get stderr(): string | undefined {
    return this.#options.hasServedCalls() ? undefined : this.transport.stderr?.();
  }

  recordCaller(person: string): void {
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
      const removeAbortListener = signal && onAbort(signal, () => this.#cancel(id, signal.reason));
      const settle =
        <T>(finish: (value: T) => void) =>
        (value: T): void => {
          removeAbortListener?.();
          remove();
          finish(value);
          if (this.isExpired) this.expire();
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

  /** Refuses new calls, and closes once every request in flight has been answered. */
  expire(): void {
    this.isExpired = true;
    if (this.isIdle) void this.close("forgot its session");
  }

  close(reason = "was disconnected"): Promise<void> {
    if (this.#endReason === undefined) {
      this.#endReason = reason;
      this.#closing = this.transport.close();
      for (const pending of this.#pending) {
        const suffix = pending.listener
          ? " The outcome of the call is unknown, and it was not sent again."
          : "";
        pending.reject(new Failure("outcome_unknown", this.#describeEnd() + suffix));
      }
      for (const timer of this.#cancelledCalls.values()) clearTimeout(timer);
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
      this.#sendBestEffort({
        method: "notifications/cancelled",
        params: { requestId: id, reason: messageOf(reason) },
      });
      if (pending.listener) this.#rememberCancelled(id);
    }
    pending.reject(reason);
  }

  #rememberCancelled(id: Id): void {
    if (!this.#options.shared) return;
    const expiry = setTimeout(() => this.#cancelledCalls.delete(id), CANCELLED_CALL_MS).unref();
    this.#cancelledCalls.set(id, expiry);
  }

  #sendBestEffort(message: Message): void {
    // Nothing waits for these messages, and a broken transport reports its own failure.
    if (this.#endReason === undefined) this.transport.send(message, {})?.catch(() => {});
  }

  #receive(value: unknown, stream: Id | undefined): boolean {
    if (!isMessage(value)) {
      const { id, method } = objectOf(value);
      if (isId(id) && method === undefined && "jsonrpc" in objectOf(value)) {
        this.#pending
          .get(ownId(id))
          ?.reject(unreadableReply(this.#options.server, "it has neither a result nor an error"));
      }
      return false;
    }
    if (isResponse(value)) this.#settle(value, stream);
    else if (isRequest(value)) this.questions.receive(value, this.#listenerOf(value, stream));
    else this.#routeNotification({ method: value.method, params: value.params }, stream);
    return true;
  }

  #settle(response: Response, stream: Id | undefined): void {
    const id = ownId(response.id ?? stream ?? "");
    clearTimeout(this.#cancelledCalls.get(id));
    this.#cancelledCalls.delete(id);
    const error = errorOf(response);
    const pending = this.#pending.get(id);
    if (error) pending?.reject(new RpcError(error));
    else if (pending && "result" in response) this.#resolve(id, pending, response.result);
  }

  #resolve(requestId: Id, pending: PendingRequest, result: JsonObject): void {
    try {
      const route = pending.routeTask?.(result);
      if (route) this.#tasks.add({ ...route, requestId, progressToken: pending.progressToken });
      pending.resolve(result);
    } catch (error) {
      pending.reject(error);
    }
  }

  #routeNotification(notification: Notification, stream: Id | undefined): void {
    const { method, params = {} } = notification;
    const subscription = objectOf(params._meta)[Meta.subscription];
    if (isId(subscription)) {
      this.#pending.get(ownId(subscription))?.onNotification?.(notification);
    } else if (method === "notifications/progress") {
      if (!isId(params.progressToken)) return;
      const id = ownId(params.progressToken);
      const pending = this.#pending.get(id) ?? this.#tasks.byRequest(id);
      if (pending?.progressToken === undefined) return;
      pending.listener?.notify({
        method,
        params: { ...withoutHop(params), progressToken: pending.progressToken },
      });
    } else if (method === "notifications/cancelled") {
      this.questions.withdraw(params.requestId);
    } else if (isTaskStatus(method)) {
      this.#tasks.byTask(params.taskId)?.onStatus(params);
    } else {
      const isAboutServer = method.endsWith("/list_changed") || method === "notifications/resources/updated";
      // A log message that names no call may be about another person's call that has just ended.
      const namesCall = stream !== undefined || relatedTaskOf(params) !== undefined;
      const isAmbiguous = !namesCall && this.#options.shared && this.#people.size > 1;
      const listener = isAboutServer || isAmbiguous ? undefined : this.#listenerOf(notification, stream);
      if (listener) listener.notify(notification);
      else this.#options.onUnattributed(notification);
    }
  }

  /** The listener of the call that a message belongs to. Among several callers' calls it is never guessed. */
  #listenerOf({ method, params }: Notification, stream: Id | undefined): CallListener | undefined {
    const taskId = relatedTaskOf(params);
    if (taskId !== undefined) {
      // A server may send a task's messages on any stream, even that of another person's call.
      const route = this.#tasks.byTask(taskId);
      if (route || this.#options.shared) return route?.listener;
    }
    if (method === "roots/list" && this.rootsListener) return this.rootsListener;
    if (stream !== undefined) return this.#pending.get(stream)?.listener;
    const waiting = [...this.#pending].flatMap((pending) => pending.listener ?? []);
    const listeners = [...new Set([...this.#tasks.listeners, ...waiting])];
    if (!this.#options.shared) return listeners.at(-1);
    return listeners.length === 1 && this.#cancelledCalls.size === 0 ? listeners[0] : undefined;
  }
}

/** Toolyard's ids are whole numbers, which some servers give back as text. */
function ownId(id: Id): Id {
  return typeof id === "string" && /^[1-9]\d*$/.test(id) ? Number(id) : id;
}
