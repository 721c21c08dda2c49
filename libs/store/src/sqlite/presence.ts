import { randomUUID } from "node:crypto";
import type { Connection } from "./connection.ts";

/** How long a process counts as subscribed after its last heartbeat. */
export const LEASE_MS = 10_000;

const RENEW = "UPDATE subscribers SET expires_at = :expiresAt WHERE id = :id";
const REGISTER = "INSERT INTO subscribers (id, expires_at) VALUES (:id, :expiresAt)";
const DEREGISTER = "DELETE FROM subscribers WHERE id = :id";
const JOIN = "INSERT OR IGNORE INTO subscriptions (channel, subscriber) VALUES (:channel, :id)";
const LEAVE = "DELETE FROM subscriptions WHERE channel = :channel AND subscriber = :id";

/** Tells other processes which channels this one listens to, for as long as it lives. */
export class Presence {
  readonly id: string = randomUUID();
  readonly #connection: Connection;
  readonly #channels = new Set<string>();
  /** True after a `leave` failed, when the database still lists a channel that this process has left. */
  #isStale = false;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  join(channel: string): void {
    this.#connection.write(() => {
      this.#renew();
      this.#runOnChannel(JOIN, channel);
    });
    this.#channels.add(channel);
  }

  leave(channel: string): void {
    this.#channels.delete(channel);
    try {
      this.#connection.write(() => this.#runOnChannel(LEAVE, channel));
    } catch (error) {
      this.#isStale = true;
      throw error;
    }
  }

  leaveAll(): void {
    if (this.#channels.size === 0) return;
    this.#channels.clear();
    this.#connection.write(() => this.#connection.run(DEREGISTER, { id: this.id }));
  }

  heartbeat(): void {
    this.#connection.write(() => this.#renew());
    this.#isStale = false;
  }

  #renew(): void {
    const { id } = this;
    const expiresAt = Date.now() + LEASE_MS;
    if (this.#isStale) this.#connection.run(DEREGISTER, { id });
    if (this.#connection.run(RENEW, { id, expiresAt }) > 0) return;

    // The sweep has removed a process that slept past its lease, along with its subscriptions.
    this.#connection.run(REGISTER, { id, expiresAt });
    for (const channel of this.#channels) this.#runOnChannel(JOIN, channel);
  }

  #runOnChannel(sql: string, channel: string): void {
    this.#connection.run(sql, { channel: Buffer.from(channel), id: this.id });
  }
}
