import type { Redis } from "ioredis";
import { StoreError } from "../store-error.ts";
import { askRedis, connectRedis } from "./connect.ts";
import { type RedisInfo, readInfo } from "./info.ts";

const WAIT_MS = 1000;
const COUNT_MS = 1000;
/** A replica that has left may be in the middle of its promotion, so it is still waited for this long. */
const MISSING_REPLICA_MS = 30_000;

interface Primary {
  /** The replication id, which changes with every promotion. */
  id: string | undefined;
  replicas: number;
}

/** Confirms that writes have reached every replica, so that no failover can undo them. */
export class Replication {
  readonly #client: Redis;
  readonly #url: string;
  readonly #markerKey: string;
  readonly #timer: NodeJS.Timeout;
  #primary: Primary & { countedAt: number } = { id: undefined, replicas: 0, countedAt: 0 };
  /** WAIT blocks its connection, so it has its own, which is opened once there is a replica. */
  #waiter: Redis | undefined;
  #lastWait: Promise<unknown> = Promise.resolve();
  #nextWait: Promise<Primary> | undefined;

  constructor(client: Redis, url: string, markerKey: string) {
    this.#client = client;
    this.#url = url;
    this.#markerKey = markerKey;
    const count = (): void => void this.#countReplicas().catch(() => {});
    this.#timer = setInterval(count, COUNT_MS).unref();
    count();
  }

  async durably<T>(write: () => Promise<T>): Promise<T> {
    const { stream } = this.#client;
    const result = await write();
    const { id, replicas } = await this.#countReplicas();
    // On a new connection, the count may be that of a primary which never saw the write.
    if (this.#client.stream !== stream) throw unconfirmed();
    if (replicas === 0) return result;
    const confirmed = await this.#joinNextWait();
    if (confirmed.id !== id || confirmed.replicas < replicas) throw unconfirmed();
    return result;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#lastWait;
    this.#waiter?.disconnect();
  }

  async #countReplicas(): Promise<Primary> {
    const info = await askRedis(this.#client, () => readInfo(this.#client, "replication"));
    const now = { id: info.master_replid, replicas: onlineReplicasIn(info), countedAt: performance.now() };
    const { id, replicas, countedAt } = this.#primary;
    if (now.id !== id || now.replicas >= replicas || now.countedAt - countedAt > MISSING_REPLICA_MS)
      this.#primary = now;
    return this.#primary;
  }

  /** The writes that are made during one WAIT share the next. */
  #joinNextWait(): Promise<Primary> {
    this.#nextWait ??= this.#lastWait.then(() => {
      this.#nextWait = undefined;
      return this.#wait();
    });
    this.#lastWait = this.#nextWait.catch(() => {});
    return this.#nextWait;
  }

  /** WAIT covers the writes up to its own connection's last one, which is why a marker is written first. */
  async #wait(): Promise<Primary> {
    this.#waiter ??= await connectRedis(this.#url, () => {});
    const waiter = this.#waiter;
    const [info, , replicas] = await askRedis(waiter, () =>
      Promise.all([
        readInfo(waiter, "replication"),
        waiter.set(this.#markerKey, "", "PX", WAIT_MS),
        waiter.wait(this.#primary.replicas, WAIT_MS),
      ]),
    );
    return { id: info.master_replid, replicas };
  }
}

function onlineReplicasIn(info: RedisInfo): number {
  return Object.entries(info).filter(
    ([name, value]) => /^slave\d+$/.test(name) && value?.includes("state=online"),
  ).length;
}

function unconfirmed(): StoreError {
  return new StoreError("Redis's replicas did not confirm a write in time. Try again shortly.");
}
