import { hash } from "node:crypto";
import type { StdioServer } from "@toolyard/config";
import { reservedOf } from "@toolyard/upstream";

/** The prefix of every key, queue and channel that a worker may use. */
export const WORK_PREFIX = "work:";
export const GATEWAYS_CHANNEL = `${WORK_PREFIX}gateways`;
export const WORKERS_CHANNEL = `${WORK_PREFIX}workers`;
/** Gateways store a value sealed with the worker key here, so that a worker can check its own key. */
export const WORKER_KEY_CHECK = `${WORK_PREFIX}key-check`;
export const DEFAULT_POOL = "default";
/** How often a worker tells the gateways that it is there. */
export const HEARTBEAT_MS = 500;
/** After an outage, a process may take this long to listen again. */
export const RECONNECT_MS = 1500;

export const poolChannel = (pool: string): string => `${WORK_PREFIX}pool:${pool}`;
export const queuePrefix = (prefix: string): string => `${prefix}:${WORK_PREFIX}queue`;
export const outcomeKey = (reservation: string): string => `${WORK_PREFIX}outcome:${reservation}`;
export const poolOf = (server: StdioServer): string => server.pool ?? DEFAULT_POOL;

/** One BullMQ queue. Each server has its own, so that a flood of its calls delays no other server. */
export interface WorkQueue {
  pool: string;
  name: string;
  /** How many of its calls a worker runs at once. Absent for work that is not counted. */
  limit?: number;
  /** For a queue of jobs, the name of the queue of calls whose slots they share. */
  slotsOf?: string;
}

/** A conversation's calls do not each start a process, so they may have their own queue and limit. */
export function callQueueOf(server: StdioServer, hasConversation: boolean): WorkQueue {
  const pool = poolOf(server);
  const digest = hash("sha256", server.name, "hex").slice(0, 24);
  if (hasConversation && server.maxConversationCalls)
    return { pool, name: `${pool}.${digest}.conversations`, limit: server.maxConversationCalls };
  return { pool, name: `${pool}.${digest}`, limit: server.maxConcurrency };
}

/** Jobs that wait for a slot have a queue of their own, so that they never stand in front of a call. */
export function jobQueueOf(calls: WorkQueue): WorkQueue {
  return { ...calls, name: `${calls.name}.jobs`, slotsOf: calls.name };
}

/** How many of a worker's slots one server can have. The rest are for servers with nothing running. */
export function slotsForOneServer(concurrency: number): number {
  return concurrency - reservedOf(concurrency);
}

/** The queue for discovery and subscriptions. */
export function controlQueueOf(server: StdioServer): WorkQueue {
  const pool = poolOf(server);
  return { pool, name: `${pool}.control` };
}
