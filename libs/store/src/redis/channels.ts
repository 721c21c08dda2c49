import type { Redis } from "ioredis";
import { callHandler } from "../call-handler.ts";
import { askRedis, reconnect } from "./connect.ts";

const PING_MS = 2000;

// Redis would pass a plain PUBLISH on to its replicas, and leave their subscribers out of the count. Just
// after a failover, a call could then reach a worker while its gateway, told of no listener, sent it elsewhere.
const PUBLISH = `pcall(redis.set_repl, redis.REPL_NONE) return redis.call("PUBLISH", ARGV[1], ARGV[2])`;

interface Subscription {
  /** Absent until Redis has confirmed the subscription. */
  handler?: (message: string) => void;
}

/** Publish/subscribe on Redis. Subscriptions are made again after an outage; what was sent during it is lost. */
export class Channels {
  readonly #publisher: Redis;
  readonly #subscriber: Redis;
  readonly #prefix: string;
  readonly #subscriptions = new Map<string, Set<Subscription>>();
  readonly #ping: NodeJS.Timeout;

  constructor(publisher: Redis, subscriber: Redis, prefix: string, onError: (error: unknown) => void) {
    this.#publisher = publisher;
    this.#subscriber = subscriber;
    this.#prefix = prefix;
    subscriber.on("message", (name, message) => {
      for (const { handler } of this.#subscriptions.get(name) ?? []) {
        if (handler) callHandler(handler, message, onError);
      }
    });
    subscriber.on("ready", () => {
      const names = [...this.#subscriptions.keys()];
      if (names.length > 0) askRedis(subscriber, () => subscriber.subscribe(...names)).catch(onError);
    });
    // The subscriber follows the publisher to a new primary. Over RESP2 it cannot ask for the role itself.
    publisher.on("close", () => reconnect(subscriber));
    // A connection that only listens would never notice that its peer has gone silent.
    this.#ping = setInterval(() => subscriber.ping().catch(() => {}), PING_MS).unref();
  }

  async publish(channel: string, message: string): Promise<boolean> {
    const name = this.#nameOf(channel);
    return (await askRedis(this.#publisher, () => this.#publisher.eval(PUBLISH, 0, name, message))) !== 0;
  }

  async subscribe(channel: string, handler: (message: string) => void): Promise<() => void> {
    const name = this.#nameOf(channel);
    const subscription: Subscription = {};
    this.#subscriptions.set(name, (this.#subscriptions.get(name) ?? new Set()).add(subscription));
    const unsubscribe = (): void => this.#unsubscribe(name, subscription);
    try {
      await askRedis(this.#subscriber, () => this.#subscriber.subscribe(name));
    } catch (error) {
      unsubscribe();
      throw error;
    }
    subscription.handler = handler;
    return unsubscribe;
  }

  close(): void {
    clearInterval(this.#ping);
    this.#subscriptions.clear();
  }

  #unsubscribe(name: string, subscription: Subscription): void {
    const local = this.#subscriptions.get(name);
    if (!local?.delete(subscription) || local.size > 0) return;
    this.#subscriptions.delete(name);
    // This fails only when the connection is gone, and the subscription with it.
    this.#subscriber.unsubscribe(name).catch(() => {});
  }

  /** Redis's numbered databases share their channels, so the number is part of the name. */
  #nameOf(channel: string): string {
    return `${this.#prefix}${channel}@${this.#publisher.options.db}`;
  }
}
