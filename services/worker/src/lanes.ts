import { settlesWithin } from "@toolyard/base";
import { type Lane, queuePrefix, type Ticket } from "@toolyard/dispatch";
import { connectRedis, type RedisAddress } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { Worker } from "bullmq";
import type { Redis } from "ioredis";

/** Each lane takes a connection, so one that no gateway has used for this long is closed. */
const IDLE_MS = 10 * 60_000;
const CLOSE_MS = 1000;
/** Longer than a wait for a ticket. */
const SILENCE_MS = 10_000;

/** Resolves when the worker has room for the lane's next ticket. */
type TakeTicket = (ticket: Ticket, lane: Lane) => Promise<void>;

/** Reads the BullMQ queues that gateways announce, one ticket at a time from each. */
export class Lanes {
  readonly #connection: Redis;
  readonly #prefix: string;
  readonly #take: TakeTicket;
  readonly #log: Logger;
  readonly #open = new Map<string, { lane: Lane; reader: Worker<Ticket>; idle: NodeJS.Timeout }>();

  private constructor(connection: Redis, prefix: string, take: TakeTicket, log: Logger) {
    this.#connection = connection;
    this.#prefix = prefix;
    this.#take = take;
    this.#log = log;
  }

  static async open({ url, prefix }: RedisAddress, take: TakeTicket, log: Logger): Promise<Lanes> {
    // BullMQ's readers need commands that wait out an outage. The store reports each outage.
    const connection = await connectRedis(url, () => {}, {
      maxRetriesPerRequest: null,
      socketTimeout: SILENCE_MS,
    });
    return new Lanes(connection, queuePrefix(prefix), take, log);
  }

  read(lane: Lane): void {
    const known = this.#open.get(lane.name);
    if (known) {
      known.lane = lane;
      known.idle.refresh();
      return;
    }
    const reader: Worker<Ticket> = new Worker<Ticket>(lane.name, ({ data }) => this.#take(data, entry.lane), {
      connection: this.#connection,
      prefix: this.#prefix,
      autorun: false,
      // A ticket that was lost with its worker is replaced by its gateway, if it is still wanted.
      maxStalledCount: 0,
      drainDelay: 2,
      runRetryDelay: 500,
    });
    const end = (): Promise<void> => this.#close(lane.name, reader);
    const entry = { lane, reader, idle: setTimeout(end, IDLE_MS).unref() };
    this.#open.set(lane.name, entry);
    reader.on("error", (error) => this.#report(error));
    // A reader that has ended is opened again at the next announcement.
    void reader
      .run()
      .catch((error) => this.#report(error))
      .then(end);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open].map(([name, { reader }]) => this.#close(name, reader)));
    this.#connection.disconnect();
  }

  async #close(name: string, reader: Worker<Ticket>): Promise<void> {
    const entry = this.#open.get(name);
    if (entry?.reader !== reader) return;
    clearTimeout(entry.idle);
    this.#open.delete(name);
    await settlesWithin(reader.close(), CLOSE_MS);
  }

  /** Redis's refusals, as of a wrong ACL, are news. Broken connections are not. */
  #report(error: Error): void {
    this.#log[error.name === "ReplyError" ? "error" : "debug"](`A queue could not be read: ${error.message}`);
  }
}
