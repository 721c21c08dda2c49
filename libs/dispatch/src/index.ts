export type { Dispatcher, DispatcherOptions, DurableCallOptions } from "./dispatcher.ts";
export { CannotStart, jobTimeout, MAX_QUESTIONS_BYTES, NotRun, questionsTooLarge } from "./errors.ts";
export { appendMessage, appendOutput, OUTPUT_GAP, OUTPUT_PARAM } from "./job-output.ts";
export { createLocalDispatcher } from "./local-dispatcher.ts";
export * from "./protocol/channels.ts";
export { isStillSealing, joinKeyRoster } from "./protocol/key-roster.ts";
export type * from "./protocol/messages.ts";
export { ROUNDS_PARAM, type RoundReply } from "./protocol/messages.ts";
export { RemoteCallers } from "./protocol/remote-callers.ts";
export { wasRemoved } from "./protocol/removed-people.ts";
export {
  openWorkerBus,
  type WorkerBus,
  type WorkerKeys,
  workerKeyOf,
  workerSealerOf,
} from "./protocol/worker-bus.ts";
export { openQueueDispatcher } from "./queue/queue-dispatcher.ts";
export type { RemoteSessionsOptions } from "./queue/remote-sessions.ts";
