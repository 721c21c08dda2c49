import type { Connection } from "./connection.ts";
import { LEASE_MS } from "./presence.ts";

const OTHER_SUBSCRIBERS = `
  subscriptions JOIN subscribers ON subscribers.id = subscriber
  WHERE channel = :channel AND subscriber <> :self AND expires_at > :now
`;
const HAS_OTHER_SUBSCRIBER = `SELECT 1 FROM ${OTHER_SUBSCRIBERS} LIMIT 1`;
const POST = `
  INSERT INTO messages (subscriber, expires_at, channel, body)
  SELECT subscriber, :expiresAt, channel, :body
  FROM ${OTHER_SUBSCRIBERS}
`;
const LATEST = "SELECT max(id) FROM messages WHERE subscriber = :self";
const READ = `
  SELECT id, channel, body FROM messages
  WHERE subscriber = :self AND id > :after
  ORDER BY id
  LIMIT 1000
`;

export interface Message {
  id: number;
  channel: string;
  body: string;
}

/** Messages on their way between processes: one row for each recipient. */
export class Messages {
  readonly #connection: Connection;
  readonly #self: string;
  #lastRead = 0;

  constructor(connection: Connection, self: string) {
    this.#connection = connection;
    this.#self = self;
  }

  /** Returns whether another live process is subscribed. If none is, it does not take the write lock. */
  post(channel: string, body: string): boolean {
    const recipients = { channel: Buffer.from(channel), self: this.#self, now: Date.now() };
    if (!this.#connection.row(HAS_OTHER_SUBSCRIBER, recipients)) return false;
    return this.#connection.write(() => {
      const parameters = { ...recipients, expiresAt: Date.now() + LEASE_MS, body: Buffer.from(body) };
      return this.#connection.run(POST, parameters) > 0;
    });
  }

  /** The id of the newest message waiting for this process; any later one has a greater id. */
  latestId(): number {
    return this.#connection.row<[number | null]>(LATEST, { self: this.#self })?.[0] ?? 0;
  }

  /** The next batch of messages for this process, none of which is returned again. */
  take(): Message[] {
    const rows = this.#connection.rows<[number, Buffer, Buffer]>(READ, {
      self: this.#self,
      after: this.#lastRead,
    });
    this.#lastRead = rows.at(-1)?.[0] ?? this.#lastRead;
    return rows.map(([id, channel, body]) => ({ id, channel: channel.toString(), body: body.toString() }));
  }
}
