export {
  type DispatchEvent,
  type Dispatcher,
  type DispatcherOptions,
  type Durable,
  jobTimeout,
  NotRun,
  Obstacle,
} from "./dispatcher.ts";
export { createLocalDispatcher } from "./local.ts";
export { Lines } from "./queue/lines.ts";
export { type Link, openLink, WORKER_KEY_CHECK, workerKeyOf } from "./queue/link.ts";
export { openQueueDispatcher } from "./queue/queue-dispatcher.ts";
export type { RemoteSessionsOptions } from "./queue/remote-sessions.ts";
export {
  type Claim,
  type ConnectionNews,
  DEFAULT_POOL,
  type Errand,
  GATEWAYS_CHANNEL,
  HEARTBEAT_MS,
  type Lane,
  type News,
  type Notice,
  type Outcome,
  outcomeKey,
  poolChannel,
  queuePrefix,
  type Ticket,
  WORK,
  WORKERS_CHANNEL,
  type Work,
} from "./queue/wire.ts";
