import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Failure, settlesWithin, unlessAborted } from "@toolyard/base";
import type { Env, Settings } from "@toolyard/config";
import {
  type Broadcast,
  type Lane,
  Lines,
  openLink,
  poolChannel,
  type Ticket,
  WORK,
  WORKERS_CHANNEL,
  type WorkerCommand,
} from "@toolyard/dispatch";
import type { Implementation } from "@toolyard/mcp";
import { openProbe, openRedisStore, type RedisAddress, type RpcContext, reportTo } from "@toolyard/store";
import type { Logger, Metrics } from "@toolyard/telemetry";
import { type OwnPaths, SandboxPolicy, Upstreams } from "@toolyard/upstream";
import { Capacity } from "./capacity.ts";
import { Claims } from "./claims.ts";
import { DetachedCalls } from "./detached-calls.ts";
import { Lanes } from "./lanes.ts";
import { Presence, requireGatewaysKey } from "./presence.ts";
import { interruption, Runner } from "./runner.ts";

/** The time for telling interrupted callers so. */
const LAST_WORDS_MS = 1000;

export interface WorkerOptions {
  identity: Implementation;
  settings: Settings;
  redis: RedisAddress;
  workerKey: string;
  pool: string;
  concurrency: number;
  dataDir: string;
  ownPaths: OwnPaths;
  env: Env;
  cwd: string;
  log: Logger;
  metrics: Metrics;
}

export interface Worker {
  /** Rejects if the worker turns out to be unable to work with the gateways. */
  refused: Promise<never>;
  /** Rejects with the reason while the worker cannot take calls. */
  checkReady(): Promise<void>;
  /** Lets calls end, for up to the drain period or until `hurry` aborts, then stops every child. */
  close(hurry: AbortSignal): Promise<void>;
}

/** Wires the worker's parts together. */
export async function openWorker(options: WorkerOptions): Promise<Worker> {
  const { identity, settings, redis, pool, dataDir, log, metrics } = options;
  const workspace = join(dataDir, "workspace");
  mkdirSync(workspace, { recursive: true, mode: 0o700 });
  const onError = reportTo(log);
  const store = await openRedisStore({ ...redis, isGuest: true }, onError);
  const link = await openLink(store, options.workerKey, onError);
  await requireGatewaysKey(link);
  const { board, mail } = link;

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
    isOneOfMany: true,
    onEvent: (event) =>
      event.type === "lists_changed" ? void presence.listsChanged(event) : runner.pass(event),
    log,
    metrics,
  });
  const detached = new DetachedCalls(link);
  const runner: Runner = new Runner(upstreams, new Lines(board), detached, log);
  const capacity = new Capacity(options.concurrency);
  metrics.observe("worker_calls_running", "Calls that this worker is running.", [], () => capacity.inUse);
  metrics.observe(
    "worker_capacity",
    "Calls that this worker can run at once.",
    [],
    () => options.concurrency,
  );
  const desk = board.serve(runErrand);
  const claims = new Claims(board, capacity, desk.address, (...work) => runner.run(...work));

  async function runErrand(errand: WorkerCommand, exchange: RpcContext): Promise<unknown> {
    if (errand.type === "ticket") {
      return (await claims.take(errand.ticket, errand.lane, exchange.signal)).settled;
    }
    if (claims.withdraw(errand.desk)) return "not_started";
    await (errand.type === "halt" ? detached.halt(errand.desk) : detached.follow(errand.desk, exchange));
    return "over";
  }

  async function takeTicket(ticket: Ticket, lane: Lane): Promise<void> {
    if (claims.isSilent(ticket)) return;
    await claims.take(ticket, lane);
    // While this worker is full, the next ticket stays in the queue for another.
    (await capacity.take(lane))();
  }

  const lanes = await Lanes.open(redis, takeTicket, log);
  const presence: Presence = new Presence(link, { worker: desk.address, pool }, () =>
    runner.retireUnwanted(),
  );
  // Mail is sealed, so a message that opens was written by a gateway.
  const leavePool = await mail.listen(poolChannel(pool), (lane) => lanes.read(lane as Lane));
  await mail.listen(WORKERS_CHANNEL, (sent) => {
    const notice = sent as Broadcast;
    if (notice.type === "roll_call") void presence.greet();
    else runner.hear(notice);
  });
  const probe = await openProbe(store, WORK);
  await presence.greet();
  let isStopping = false;

  return {
    refused: presence.refused,
    async checkReady() {
      if (isStopping) throw new Failure("unavailable", "The worker is stopping.");
      await probe();
    },
    async close(hurry) {
      isStopping = true;
      capacity.close(interruption());
      leavePool();
      runner.endSubscriptions();
      const left = Promise.all([presence.leave(), lanes.close()]);
      await settlesWithin(unlessAborted(claims.idle(), hurry), settings.drainSeconds * 1000);
      runner.interrupt();
      await settlesWithin(claims.idle(), LAST_WORDS_MS);
      await Promise.all([left, upstreams.close()]);
      board.close();
      await store.close();
    },
  };
}
