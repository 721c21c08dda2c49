import { guardJson } from "@toolyard/base";
import { keepsFiles, type ServerConfig, type StdioServer } from "@toolyard/config";
import { connectRedis, proveKey, type RedisAddress } from "@toolyard/store";
import {
  conversationIdOf,
  fingerprint,
  keepsConnection,
  queueMeter,
  Upstreams,
  type Usage,
} from "@toolyard/upstream";
import type { Dispatcher, DispatcherOptions } from "../dispatcher.ts";
import { createLocalDispatcher } from "../local.ts";
import { Aliases } from "./aliases.ts";
import { discard, rejoin } from "./durable-calls.ts";
import { openLink, WORKER_KEY_CHECK } from "./link.ts";
import { RemoteSessions, type RemoteSessionsOptions } from "./remote-sessions.ts";
import { Roster } from "./roster.ts";
import { Tickets } from "./tickets.ts";
import {
  type Broadcast,
  ConnectionEvent,
  GATEWAYS_CHANNEL,
  poolOf,
  queuePrefix,
  type Ticket,
  WORKERS_CHANNEL,
  WorkerEvent,
} from "./wire.ts";
import { Workers } from "./workers.ts";

/** How often workers are told which servers are still wanted. */
const KEEP_MS = 30_000;

export interface QueueOptions extends DispatcherOptions, RemoteSessionsOptions {
  redis: RedisAddress;
  workerKey: string;
  onError(error: unknown): void;
}

/** Runs stdio servers on workers, and calls HTTP servers from this process. */
export async function openQueueDispatcher(options: QueueOptions): Promise<Dispatcher> {
  const { redis, store, workerKey, onEvent, onError } = options;
  // Loaded here, so that a Toolyard with no Redis does not pay for it.
  const { Queue } = await import("bullmq");
  const link = await openLink(store, workerKey, onError);
  await proveKey(store, link.sealer, WORKER_KEY_CHECK);

  const roster = new Roster((joined) => {
    tickets.announceAgain();
    onEvent({ type: "workers_changed", joined });
  });
  // The store has a connection of its own, and reports each outage.
  const connection = await connectRedis(redis.url, () => {});
  const queueOptions = { connection, prefix: queuePrefix(redis.prefix), streams: { events: { maxLen: 0 } } };
  const tickets = new Tickets(link, connection, roster, (name) =>
    new Queue<Ticket>(name, queueOptions).on("error", () => {}),
  );
  const aliases = new Aliases();
  const newsDesk = link.board.serve(async (sent) => {
    const news = ConnectionEvent.parse(sent);
    const affinity = aliases.affinityOf(news.affinity);
    if (!affinity) return false;
    if (news.type === "conversation_offer") {
      // A worker speaks only for stdio servers.
      if (!wanted.has(news.fingerprint)) return false;
      // Throws on nesting that would overflow the stack of whoever reads the lists.
      guardJson(JSON.stringify(news.offer));
    }
    return onEvent({ ...news, affinity });
  });
  const workers = new Workers(link, tickets, roster, newsDesk.address, queueMeter(options.metrics));
  const upstreams = new Upstreams(options);
  const local = createLocalDispatcher(options, upstreams);
  const remoteSessions = await RemoteSessions.open(options, upstreams);
  /** The names of the HTTP servers that were last found to give no sessions. */
  const sessionless = new Set<string>();
  function callerOf(usage: Usage): Pick<Dispatcher, "call" | "subscribe"> {
    const { server, era } = usage;
    const isStateless = era === "modern" || (server.isolation === "auto" && sessionless.has(server.name));
    return keepsConnection(usage) && !isStateless ? remoteSessions : local;
  }

  /** The stdio servers in use, by fingerprint. */
  const wanted = new Map<string, StdioServer>();
  options.metrics.observe("workers", "Workers in each pool that a server names.", ["pool"], () =>
    [...new Set([...wanted.values()].map(poolOf))].map((pool) => [{ pool }, roster.count(pool)]),
  );
  const stopListening = await link.mail.listen(GATEWAYS_CHANNEL, (sent) => {
    const news = WorkerEvent.parse(sent);
    if (news.type === "here") roster.heard(news.worker, news.pool);
    else if (news.type === "leaving") roster.left(news.worker);
    else if (news.type === "lists_changed" && [...wanted.values()].some(({ name }) => name === news.server)) {
      workers.announcers.set(news.server, news.worker);
      onEvent({ type: "lists_changed", server: news.server, holder: news.holder });
    }
  });
  // What a lost notice leaves behind on a worker ends when it has gone unused.
  const tell = (notice: Broadcast): void => void link.mail.send(WORKERS_CHANNEL, notice).catch(() => {});
  tell({ type: "roll_call" });
  const keeping = setInterval(() => {
    for (const fingerprint of wanted.keys()) tell({ type: "keep", fingerprint });
  }, KEEP_MS).unref();

  return {
    // A stdio server's variables are its worker's.
    whyCannotStart: (server) => (server.transport === "stdio" ? undefined : local.whyCannotStart(server)),
    warningsAbout: (server) => spreadWarnings(server, roster),
    // A worker starts no server without its sandbox.
    sandboxOf: ({ sandbox }) => (sandbox === false ? "off" : "on"),
    async discover(server, signal) {
      if (server.transport === "stdio") {
        wanted.set(fingerprint(server), server);
        return workers.discover(server, signal);
      }
      const offer = await local.discover(server, signal);
      if (server.transport === "http" && !offer.hasSessions) sessionless.add(server.name);
      else sessionless.delete(server.name);
      return offer;
    },
    call: (call, line, durable) =>
      call.server.transport === "stdio"
        ? workers.call(call.server, aliases.disguise(call), line, durable)
        : callerOf(call).call(call, line, durable),
    rejoin: (place, follower) => rejoin(link, place, follower),
    discard: (place) => discard(link, place),
    subscribe(subscription, subscriber) {
      const { server } = subscription;
      if (server.transport === "stdio")
        return workers.subscribe(server, aliases.disguise(subscription), subscriber);
      return callerOf(subscription).subscribe(subscription, subscriber);
    },
    async release(name) {
      const notice: Broadcast = { type: "release", affinity: conversationIdOf(name) };
      await Promise.all([
        local.release(name),
        remoteSessions.release(name),
        link.mail.send(WORKERS_CHANNEL, notice),
      ]);
    },
    retire(fingerprint) {
      local.retire(fingerprint);
      workers.announcers.delete(wanted.get(fingerprint)?.name ?? "");
      if (wanted.delete(fingerprint)) tell({ type: "retire", fingerprint });
    },
    forget(fingerprint) {
      local.forget(fingerprint);
      wanted.delete(fingerprint);
    },
    async close() {
      clearInterval(keeping);
      stopListening();
      link.board.close();
      remoteSessions.close();
      await Promise.all([local.close(), tickets.close()]);
    },
  };
}

function spreadWarnings(server: ServerConfig, roster: Roster): string[] {
  if (server.transport !== "stdio" || roster.count(poolOf(server)) < 2 || !keepsFiles(server)) return [];
  return [
    'keeps files on disk, and runs on several workers. Unless they share that folder, give it a "pool" with one worker.',
  ];
}
