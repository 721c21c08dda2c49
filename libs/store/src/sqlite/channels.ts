import { callHandler } from "../call-handler.ts";
import type { Connection } from "./connection.ts";
import { Messages } from "./messages.ts";
import { Presence } from "./presence.ts";
import { repeat } from "./repeat.ts";

const POLL_MS = 25;
const HEARTBEAT_MS = 2000;

interface Subscription {
  handler: (message: string) => void;
  /** Messages up to this id were published before the subscription began. */
  after: number;
}

/** Publish/subscribe: from memory within this process, through the database between processes. */
export class Channels {
  readonly #presence: Presence;
  readonly #messages: Messages;
  readonly #onError: (error: unknown) => void;
  readonly #subscriptions = new Map<string, Set<Subscription>>();
  #timerStops: Array<() => void> = [];

  constructor(connection: Connection, onError: (error: unknown) => void) {
    this.#presence = new Presence(connection);
    this.#messages = new Messages(connection, this.#presence.id);
    this.#onError = onError;
  }

  publish(channel: string, message: string): boolean {
    const hasRemoteSubscriber = this.#messages.post(channel, message);
    const local = this.#subscriptions.get(channel);
    for (const subscription of local ?? []) {
      queueMicrotask(() => this.#deliver(channel, subscription, message));
    }
    return hasRemoteSubscriber || local !== undefined;
  }

  subscribe(channel: string, handler: (message: string) => void): () => void {
    const subscription = { handler, after: this.#messages.latestId() };
    const local = this.#subscriptions.get(channel) ?? new Set();
    if (local.size === 0) this.#presence.join(channel);
    if (this.#subscriptions.size === 0) this.#startTimers();
    this.#subscriptions.set(channel, local.add(subscription));
    return () => this.#unsubscribe(channel, subscription);
  }

  close(): void {
    this.#stopTimers();
    this.#subscriptions.clear();
    this.#presence.leaveAll();
  }

  #unsubscribe(channel: string, subscription: Subscription): void {
    const local = this.#subscriptions.get(channel);
    if (!local?.delete(subscription) || local.size > 0) return;
    this.#subscriptions.delete(channel);
    if (this.#subscriptions.size === 0) this.#stopTimers();
    try {
      this.#presence.leave(channel);
    } catch (error) {
      this.#onError(error);
    }
  }

  #poll(): void {
    for (const { id, channel, body } of this.#messages.take()) {
      for (const subscription of this.#subscriptions.get(channel) ?? []) {
        if (id > subscription.after) this.#deliver(channel, subscription, body);
      }
    }
  }

  #deliver(channel: string, subscription: Subscription, message: string): void {
    if (!this.#subscriptions.get(channel)?.has(subscription)) return;
    callHandler(subscription.handler, message, this.#onError);
  }

  #startTimers(): void {
    this.#timerStops = [
      repeat(POLL_MS, () => this.#poll(), this.#onError),
      repeat(HEARTBEAT_MS, () => this.#presence.heartbeat(), this.#onError),
    ];
  }

  #stopTimers(): void {
    for (const stop of this.#timerStops.splice(0)) stop();
  }
}
