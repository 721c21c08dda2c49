import { settlesWithin } from "@toolyard/base";
import { queuePrefix, type Ticket, type WorkQueue } from "@toolyard/dispatch";
import { connectRedis, isDemotion, type RedisAddress } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { Worker } from "bullmq";

/** Each reader uses a Redis connection, so a queue that no gateway has announced for this long is closed. */
const IDLE_MS = 10 * 60_000;
const CLOSE_TIMEOUT_MS = 1000;
/** Longer than a reader's blocking wait for a ticket. */
const SOCKET_TIMEOUT_MS = 10_000;

/** Reads the queues that gateways announce. A queue's next ticket is read when `onTicket` has resolved. */
export async function openQueueReaders(
  { url, prefix }: RedisAddress,
  onTicket: (ticket: Ticket, queue: WorkQueue) => Promise<void>,
  log: Logger,
): Promise<{ read(queue: WorkQueue): void; close(): Promise<void> }> {
  // BullMQ's readers need commands that wait out an outage. The store reports each outage.
  const redisOptions = { maxRetriesPerRequest: null, socketTimeout: SOCKET_TIMEOUT_MS };
  const connection = await connectRedis(url, () => {}, redisOptions);
  const open = new Map<string, { queue: WorkQueue; reader: Worker<Ticket>; idleTimer: NodeJS.Timeout }>();

  async function closeReader(name: string, reader: Worker<Ticket>): Promise<void> {
    const entry = open.get(name);
    if (entry?.reader !== reader) return;
    clearTimeout(entry.idleTimer);
    open.delete(name);
    await settlesWithin(reader.close(), CLOSE_TIMEOUT_MS);
  }

  /** A refusal from Redis, such as for a wrong ACL, needs an operator. A broken connection or a failover does not. */
  function logError(error: Error): void {
    log[error.name === "ReplyError" && !isDemotion(error) ? "error" : "debug"](
      `A queue could not be read: ${error.message}`,
    );
  }

  return {
    read(queue) {
      const known = open.get(queue.name);
      if (known) {
        known.queue = queue;
        known.idleTimer.refresh();
        return;
      }
      const reader: Worker<Ticket> = new Worker(queue.name, ({ data }) => onTicket(data, entry.queue), {
        connection,
        prefix: queuePrefix(prefix),
        autorun: false,
        // A ticket that was lost with its worker is replaced by its gateway, if it is still wanted.
        maxStalledCount: 0,
        drainDelay: 2,
        runRetryDelay: 500,
      });
      const close = (): Promise<void> => closeReader(queue.name, reader);
      const entry = { queue, reader, idleTimer: setTimeout(close, IDLE_MS).unref() };
      open.set(queue.name, entry);
      // A reader whose connection failed as it opened would retry in a loop that never lets other work run.
      // So it runs only once it is ready. One that has ended is opened again at the next announcement.
      const running = reader
        .on("error", logError)
        .waitUntilReady()
        .then(() => reader.run());
      void running.catch(logError).then(close);
    },
    async close() {
      await Promise.all([...open].map(([name, { reader }]) => closeReader(name, reader)));
      connection.disconnect();
    },
  };
}
