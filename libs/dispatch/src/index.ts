export {
  CannotStart,
  type DispatchEvent,
  type Dispatcher,
  type DispatcherOptions,
  type DurableCallOptions,
  jobTimeout,
  NotRun,
} from "./dispatcher.ts";
export { createLocalDispatcher } from "./local.ts";
export { Lines } from "./queue/lines.ts";
export { type Link, openLink, WORKER_KEY_CHECK, workerKeyOf } from "./queue/link.ts";
export { openQueueDispatcher } from "./queue/queue-dispatcher.ts";
export type { RemoteSessionsOptions } from "./queue/remote-sessions.ts";
export {
  type Broadcast,
  type Claim,
  type ConnectionEvent,
  DEFAULT_POOL,
  GATEWAYS_CHANNEL,
  HEARTBEAT_MS,
  type Lane,
  type Outcome,
  outcomeKey,
  poolChannel,
  queuePrefix,
  type Ticket,
  WORK,
  WORKERS_CHANNEL,
  type Work,
  type WorkerCommand,
  type WorkerEvent,
} from "./queue/wire.ts";
