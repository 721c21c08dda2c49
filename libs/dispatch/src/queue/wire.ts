import { hash } from "node:crypto";
import { isObject, type JsonObject, type PackedError } from "@toolyard/base";
import { POOL_NAME, type ServerConfig, type StdioServer } from "@toolyard/config";
import type { Notification } from "@toolyard/mcp";
import type { Call, Subscription } from "@toolyard/upstream";
import { z } from "zod";

// What gateways and workers say to each other. A worker runs other people's code, so what it says is parsed.

/** Begins every key, queue and channel that a worker may touch. */
export const WORK = "work:";
export const GATEWAYS_CHANNEL = `${WORK}gateways`;
export const WORKERS_CHANNEL = `${WORK}workers`;
export const DEFAULT_POOL = "default";
export const HEARTBEAT_MS = 2000;
/** After an outage, a process may take this long to listen again. */
export const RECONNECT_MS = 1500;

export const poolChannel = (pool: string): string => `${WORK}pool:${pool}`;
export const queuePrefix = (prefix: string): string => `${prefix}:${WORK}queue`;
export const outcomeKey = (desk: string): string => `${WORK}outcome:${desk}`;
export const poolOf = (server: StdioServer): string => server.pool ?? DEFAULT_POOL;

/** One BullMQ queue. Each server's calls have their own, so that a flood of them delays nothing else. */
export interface Lane {
  pool: string;
  name: string;
  /** How many of its calls a worker runs at once. Absent for work that is not counted. */
  limit?: number;
}

/** Conversations' calls take no new process each, so they may have a lane and a limit of their own. */
export function callLane(server: StdioServer, isOfConversation: boolean): Lane {
  const pool = poolOf(server);
  const digest = hash("sha256", server.name, "hex").slice(0, 24);
  if (isOfConversation && server.maxConversationCalls)
    return { pool, name: `${pool}.${digest}.conversations`, limit: server.maxConversationCalls };
  return { pool, name: `${pool}.${digest}`, limit: server.maxConcurrency };
}

/** For discovery and subscriptions. */
export function controlLane(server: StdioServer): Lane {
  const pool = poolOf(server);
  return { pool, name: `${pool}.control` };
}

/** All that a queue holds: the switchboard address at which work can be claimed, once. */
export interface Ticket {
  claimAt: string;
}

/** What a gateway sends to the desk that a claim names. `line` and `gateway` are switchboard addresses. */
export type Work =
  | { type: "discover"; server: ServerConfig }
  | { type: "call"; call: Call; line: string; gateway: string }
  | { type: "subscribe"; subscription: Subscription; line: string }
  | { type: "detach"; call: Call; timeoutMs: number; keepMs: number };

/** What a gateway asks of one worker. */
export type WorkerCommand =
  { type: "ticket"; ticket: Ticket; lane: Lane } | { type: "follow" | "halt"; desk: string };

/** What a gateway tells every worker. */
export type Broadcast =
  | { type: "roll_call" }
  | { type: "release"; affinity: string }
  | { type: "retire" | "keep"; fingerprint: string };

/** How a durable call ended, and the last that it said of its progress. */
export type Outcome = { progress?: Notification } & ({ result: JsonObject } | { error: PackedError });

/** Passed on as it is, where zod's own record type would copy it and drop `__proto__`. */
export const AnyObject = z.custom<JsonObject>(isObject);
export const AnyNotification = z.object({ method: z.string(), params: AnyObject.optional() });
const Address = z.string().regex(/^[\w-]{1,64}\.[\w-]{1,64}$/);

export const Claim = z.object({ worker: Address, desk: Address });
export type Claim = z.infer<typeof Claim>;

/** What a worker tells every gateway. */
export const WorkerEvent = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["here", "leaving"]), worker: Address, pool: z.string().regex(POOL_NAME) }),
  z.object({
    type: z.literal("lists_changed"),
    worker: Address,
    server: z.string(),
    holder: z.string().optional(),
  }),
]);
export type WorkerEvent = z.infer<typeof WorkerEvent>;

/** What a worker sends to a call's line. */
export const LineMessage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("notify"), notification: AnyNotification }),
  z.object({
    type: z.literal("ask"),
    round: z.looseObject({ inputRequests: z.record(z.string(), AnyNotification) }),
  }),
]);

const List = z.array(z.unknown());

const EraOffer = z.object({
  era: z.enum(["legacy", "modern"]),
  capabilities: AnyObject,
  instructions: z.string().optional(),
  tools: List,
  prompts: List.optional(),
  resources: List.optional(),
  resourceTemplates: List.optional(),
  warnings: z.array(z.string()),
});

export const Discovery = z.union([
  z.object({ obstacle: z.string() }),
  EraOffer.extend({ hasBothEras: z.boolean().optional(), legacy: EraOffer.optional() }),
]);

/** What a worker tells the gateway that last had a call for a kept connection. */
export const ConnectionEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("log"),
    affinity: z.string(),
    notification: AnyNotification.refine(({ method }) => method === "notifications/message"),
  }),
  z.object({
    type: z.literal("conversation_offer"),
    affinity: z.string(),
    conversation: z.string().regex(/^[\w-]{43}$/),
    fingerprint: z.string(),
    offer: EraOffer,
  }),
]);
export type ConnectionEvent = z.infer<typeof ConnectionEvent>;
