import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Failure, settlesWithin, unlessAborted } from "@toolyard/base";
import type { Env, Settings } from "@toolyard/config";
import {
  type Broadcast,
  joinKeyRoster,
  openWorkerBus,
  poolChannel,
  type Ticket,
  WORK_PREFIX,
  WORKERS_CHANNEL,
  type WorkerCommand,
  type WorkerKeys,
  type WorkQueue,
} from "@toolyard/dispatch";
import type { Implementation } from "@toolyard/mcp";
import { openProbe, openRedisStore, type RedisAddress, type RpcContext, reportTo } from "@toolyard/store";
import type { Logger, Metrics, Tracer } from "@toolyard/telemetry";
import { type OwnPaths, SandboxPolicy, Upstreams } from "@toolyard/upstream";
import { Capacity } from "./capacity.ts";
import { DurableCalls } from "./durable-calls.ts";
import { PersonalFolders } from "./personal-folders.ts";
import { Presence, requireGatewaysKey } from "./presence.ts";
import { openQueueReaders } from "./queue-readers.ts";
import { Reservations } from "./reservations.ts";
import { interruption, WorkRunner } from "./work-runner.ts";

/** The time allowed for telling callers that their calls were interrupted. */
const INTERRUPT_GRACE_MS = 1000;

export interface WorkerOptions {
  identity: Implementation;
  settings: Settings;
  redis: RedisAddress;
  workerKeys: WorkerKeys;
  pool: string;
  concurrency: number;
  dataDir: string;
  ownPaths: OwnPaths;
  env: Env;
  cwd: string;
  log: Logger;
  metrics: Metrics;
  tracer?: Tracer;
}

export interface Worker {
  /** Rejects if the worker turns out to be unable to work with the gateways. */
  refused: Promise<never>;
  /** Rejects with the reason while the worker cannot take calls. */
  checkReady(): Promise<void>;
  /** Lets calls end, for up to the drain period or until `hurry` aborts, then stops every child. */
  close(hurry: AbortSignal): Promise<void>;
}

export async function openWorker(options: WorkerOptions): Promise<Worker> {
  const { identity, settings, redis, pool, concurrency, dataDir, log, metrics, tracer } = options;
  const workspace = join(dataDir, "workspace");
  mkdirSync(workspace, { recursive: true, mode: 0o700 });
  const onError = reportTo(log);
  const store = await openRedisStore({ ...redis, isWorker: true }, onError);
  const bus = await openWorkerBus(store, options.workerKeys, onError);
  await requireGatewaysKey(bus);
  await joinKeyRoster(store, "worker", options.workerKeys);
  const { rpc, messages } = bus;

  const upstreams = new Upstreams({
    identity,
    variables: { env: options.env, cwd: options.cwd, workspace },
    dataDir,
    store,
    sandbox: new SandboxPolicy({ ...options.ownPaths, dataDir, workspace, env: options.env, isWorker: true }),
    maxSessionMebibytes: settings.maxSessionMebibytes,
    logCalls: settings.logErrors,
    startTimeoutMs: settings.discoveryTimeoutSeconds * 1000,
    longLived: true,
    hasReplicas: true,
    isWorker: true,
    onEvent: (event) =>
      event.type === "lists_changed" ? void presence.listsChanged(event) : runner.forwardEvent(event),
    log,
    metrics,
    tracer,
  });
  const personalFolders = new PersonalFolders(upstreams, store, dataDir, log);
  const durableCalls = new DurableCalls(bus);
  const runner: WorkRunner = new WorkRunner(upstreams, rpc, durableCalls, log, tracer);
  const capacity = new Capacity(concurrency);
  metrics.observe("worker_calls_running", "Calls that this worker is running.", [], () => capacity.inUse);
  metrics.observe("worker_capacity", "Calls that this worker can run at once.", [], () => concurrency);
  const { address: worker } = rpc.serve(handleCommand);
  const reservations = new Reservations({ rpc, capacity, runner, worker });

  async function handleCommand(command: WorkerCommand, context: RpcContext): Promise<unknown> {
    if (command.type === "call") return reservations.runUnreserved(command, command.lane, context);
    if (command.type === "ticket")
      return (await reservations.reserve(command.ticket, command.lane, context.signal)).released;
    if (command.type === "answer") return durableCalls.answer(command.desk, command.round, command.reply);
    const { type, desk: address } = command;
    if (reservations.cancelIfUnused(address)) return "not_started";
    await (type === "halt" ? durableCalls.cancel(address) : durableCalls.follow(address, context));
    return "over";
  }

  async function handleTicket(ticket: Ticket, queue: WorkQueue): Promise<void> {
    if (reservations.isGatewayUnresponsive(ticket)) return;
    await reservations.reserve(ticket, queue);
    // Waits until a slot is free, so that the next ticket stays in the queue for another worker meanwhile.
    (await capacity.acquire(queue))();
  }

  const readers = await openQueueReaders(redis, handleTicket, log);
  const presence: Presence = new Presence(bus, { worker, pool, concurrency }, () => runner.retireUnused());
  // Messages are sealed, so one that opens was written by a gateway and the casts are safe.
  const leavePool = await messages.listen(poolChannel(pool), (queue) => readers.read(queue as WorkQueue));
  await messages.listen(WORKERS_CHANNEL, (sent) => {
    const message = sent as Broadcast;
    if (message.type === "roll_call") void presence.sendStatus();
    else if (message.type === "remove_person") void personalFolders.remove(message.person);
    else runner.handleBroadcast(message);
  });
  void personalFolders.sweep();
  const probe = await openProbe(store, WORK_PREFIX);
  await presence.sendStatus();
  let isStopping = false;

  return {
    refused: presence.wrongKey,
    async checkReady() {
      if (isStopping) throw new Failure("unavailable", "The worker is stopping.");
      await probe();
    },
    async close(hurry) {
      isStopping = true;
      capacity.close(interruption());
      leavePool();
      personalFolders.close();
      runner.endSubscriptions();
      const leaving = Promise.all([presence.leave(), readers.close()]);
      await settlesWithin(unlessAborted(reservations.idle(), hurry), settings.drainSeconds * 1000);
      runner.interrupt();
      await settlesWithin(reservations.idle(), INTERRUPT_GRACE_MS);
      await Promise.all([leaving, upstreams.close()]);
      rpc.close();
      await store.close();
    },
  };
}
