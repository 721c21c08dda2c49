import { guardJson } from "@toolyard/base";
import { keepsFiles, type ServerConfig, type StdioServer } from "@toolyard/config";
import { connectRedis, type RedisAddress } from "@toolyard/store";
import {
  type CallContext,
  conversationIdOf,
  createQueueMeter,
  fingerprint,
  keepsConnection,
  kindOf,
  Upstreams,
} from "@toolyard/upstream";
import { LRUCache } from "lru-cache";
import type { Dispatcher, DispatcherOptions } from "../dispatcher.ts";
import { createLocalDispatcher } from "../local-dispatcher.ts";
import { GATEWAYS_CHANNEL, poolOf, queuePrefix, WORKERS_CHANNEL } from "../protocol/channels.ts";
import { type Broadcast, ConnectionEvent, type Ticket, WorkerEvent } from "../protocol/messages.ts";
import { recordRemoval } from "../protocol/removed-people.ts";
import { openWorkerBus, type WorkerKeys } from "../protocol/worker-bus.ts";
import { Scheduler } from "../scheduling/scheduler.ts";
import { WorkerRegistry } from "../scheduling/worker-registry.ts";
import { discard, rejoin } from "./durable-calls.ts";
import { openRemoteSessions, type RemoteSessionsOptions } from "./remote-sessions.ts";
import { WorkerClient } from "./worker-client.ts";

/** How often workers are told which servers are still in use. */
const KEEP_ALIVE_MS = 30_000;
const SHARED_FILES_WARNING =
  'keeps files on disk, and runs on several workers. Unless they share that folder, give it a "pool" with one worker.';

export interface QueueOptions extends DispatcherOptions, RemoteSessionsOptions {
  redis: RedisAddress;
  workerKeys: WorkerKeys;
  onError(error: unknown): void;
}

/** Runs the servers that need a process on workers, and calls all others from the gateways. */
export async function openQueueDispatcher(options: QueueOptions): Promise<Dispatcher> {
  const { redis, store, workerKeys, metrics, onEvent, onError } = options;
  // Loaded here, so that a Toolyard with no Redis does not pay for it.
  const { Queue } = await import("bullmq");
  const bus = await openWorkerBus(store, workerKeys, onError);

  const registry: WorkerRegistry = new WorkerRegistry((joined) => {
    scheduler.announceAgain();
    if (joined) workers.onWorkerJoined();
    onEvent({ type: "workers_changed", joined });
  });
  // The store has a connection of its own, and reports each outage.
  const connection = await connectRedis(redis.url, () => {});
  const queueOptions = { connection, prefix: queuePrefix(redis.prefix), streams: { events: { maxLen: 0 } } };
  const scheduler = new Scheduler(bus, connection, registry, (name) =>
    new Queue<Ticket>(name, queueOptions).on("error", () => {}),
  );

  /** An affinity contains a session id, so workers get only its digest. This maps the digest back. */
  const affinities = new LRUCache<string, string>({ max: 10_000 });
  function hashAffinity<Work extends CallContext>(work: Work): Work {
    const affinity = conversationIdOf(work.affinity);
    if (keepsConnection(work)) affinities.set(affinity, work.affinity);
    return { ...work, affinity };
  }

  /** The servers that this gateway uses on workers, by fingerprint. */
  const inUse = new Map<string, StdioServer>();
  const isInUse = (name: string): boolean => [...inUse.values()].some((server) => server.name === name);
  const { address: eventAddress } = bus.rpc.serve(async (sent) => {
    const event = ConnectionEvent.parse(sent);
    const affinity = affinities.get(event.affinity);
    if (!affinity) return false;
    if (event.type === "conversation_offer") {
      // A worker may not change the lists of a server that workers do not run.
      if (!inUse.has(event.fingerprint)) return false;
      // Throws on nesting that would overflow the stack of whoever reads the lists.
      guardJson(JSON.stringify(event.offer));
    }
    return onEvent({ ...event, affinity });
  });
  const queueMeter = createQueueMeter(metrics);
  const workers: WorkerClient = new WorkerClient({
    bus,
    scheduler,
    registry,
    eventAddress,
    queueMeter,
    tracer: options.tracer,
  });
  const upstreams = new Upstreams(options);
  const local = createLocalDispatcher(options, upstreams);
  const remoteSessions = await openRemoteSessions(options, upstreams);
  /** The names of the HTTP servers that had no sessions at their last discovery. */
  const sessionless = new Set<string>();
  function gatewayDispatcherFor(work: CallContext): Pick<Dispatcher, "call" | "subscribe"> {
    const { server, era } = work;
    const isStateless = era === "modern" || (server.isolation === "auto" && sessionless.has(server.name));
    return keepsConnection(work) && !isStateless ? remoteSessions : local;
  }

  metrics.observe("workers", "Workers in each pool that a server names.", ["pool"], () =>
    [...new Set([...inUse.values()].map(poolOf))].map((pool) => [{ pool }, registry.count(pool)]),
  );
  const stopListening = await bus.messages.listen(GATEWAYS_CHANNEL, (sent) => {
    const event = WorkerEvent.parse(sent);
    if (event.type === "here") registry.recordHeartbeat(event);
    else if (event.type === "leaving") registry.remove(event.worker);
    else if (event.type === "lists_changed" && isInUse(event.server)) {
      workers.lastAnnouncers.set(event.server, event.worker);
      onEvent({ type: "lists_changed", server: event.server, holder: event.holder });
    }
  });
  const broadcast = (message: Broadcast): Promise<unknown> => bus.messages.send(WORKERS_CHANNEL, message);
  // A lost broadcast can only leave a connection open on a worker, which closes it once it is idle.
  const tryBroadcast = (message: Broadcast): void => void broadcast(message).catch(() => {});
  tryBroadcast({ type: "roll_call" });
  const keepAlive = setInterval(() => {
    for (const fingerprint of inUse.keys()) tryBroadcast({ type: "keep", fingerprint });
  }, KEEP_ALIVE_MS).unref();

  return {
    // Only the worker knows the variables of a server that it runs.
    whyCannotStart: (server) => (runsOnWorkers(server) ? undefined : local.whyCannotStart(server)),
    warningsAbout(server) {
      if (!runsOnWorkers(server)) return local.warningsAbout(server);
      return registry.count(poolOf(server)) > 1 && keepsFiles(server) ? [SHARED_FILES_WARNING] : [];
    },
    // A worker starts no server without its sandbox.
    sandboxOf: ({ sandbox }) => (sandbox === false ? "off" : "on"),
    async discover(server, signal, listWaitMs) {
      if (runsOnWorkers(server)) {
        inUse.set(fingerprint(server), server);
        return workers.discover(server, signal, listWaitMs);
      }
      const manifest = await local.discover(server, signal, listWaitMs);
      if (kindOf(server).hasRequestStreams && !manifest.hasSessions) sessionless.add(server.name);
      else sessionless.delete(server.name);
      return manifest;
    },
    call: (call, caller, durable) =>
      runsOnWorkers(call.server)
        ? workers.call(call.server, hashAffinity(call), caller, durable)
        : gatewayDispatcherFor(call).call(call, caller, durable),
    rejoin: (handle, follower) => rejoin(bus, handle, follower),
    discard: (handle) => discard(bus, handle),
    subscribe: (subscription, subscriber) =>
      runsOnWorkers(subscription.server)
        ? workers.subscribe(subscription.server, hashAffinity(subscription), subscriber)
        : gatewayDispatcherFor(subscription).subscribe(subscription, subscriber),
    async release(name) {
      const message: Broadcast = { type: "release", affinity: conversationIdOf(name) };
      await Promise.all([local.release(name), remoteSessions.release(name), broadcast(message)]);
    },
    async releasePerson(person) {
      await Promise.all([
        remoteSessions.releasePerson(person),
        broadcast({ type: "release_person", person }),
      ]);
    },
    async removePerson(person) {
      // A full store refuses the record, and removing people must still be a way to make room.
      await recordRemoval(store, person).catch(onError);
      await broadcast({ type: "remove_person", person });
    },
    retire(fingerprint) {
      local.retire(fingerprint);
      workers.lastAnnouncers.delete(inUse.get(fingerprint)?.name ?? "");
      if (inUse.delete(fingerprint)) tryBroadcast({ type: "retire", fingerprint });
    },
    retireWhenUnused(fingerprint) {
      local.retireWhenUnused(fingerprint);
      inUse.delete(fingerprint);
    },
    async close() {
      clearInterval(keepAlive);
      stopListening();
      bus.rpc.close();
      await Promise.all([remoteSessions.close(), local.close(), scheduler.close()]);
    },
  };
}

function runsOnWorkers(server: ServerConfig): server is StdioServer {
  return kindOf(server).startsProcess;
}
