import { isObject, type JsonObject, type PackedError } from "@toolyard/base";
import { POOL_NAME, type ServerConfig } from "@toolyard/config";
import type { Notification } from "@toolyard/mcp";
import type { Call, Subscription } from "@toolyard/upstream";
import { z } from "zod";
import type { WorkQueue } from "./channels.ts";

// The messages between gateways and workers. A worker runs other people's code, so its messages are parsed.
// Some field names are fixed by released versions: `desk` is a reservation's RPC address, `line` is a
// caller's, `lane` is a work queue, and `offer` is a manifest.

/** The only thing that a work queue holds: the RPC address to which one worker may send a reservation. */
export interface Ticket {
  claimAt: string;
}

export type CallRequest = { type: "call"; call: Call; line: string; gateway: string };

/** What a gateway sends to a reservation. `detach` starts a durable call. Events go to `gateway`. */
export type WorkRequest =
  | { type: "discover"; server: ServerConfig; listWaitMs?: number }
  | CallRequest
  | { type: "subscribe"; subscription: Subscription; line: string }
  | { type: "detach"; call: Call; gateway: string; timeoutMs: number; keepMs: number };

/** What a gateway asks of one worker. A call that comes this way has no reservation, and may be declined. */
export type WorkerCommand =
  | (CallRequest & { lane: WorkQueue })
  | { type: "ticket"; ticket: Ticket; lane: WorkQueue }
  | { type: "follow" | "halt"; desk: string }
  | { type: "answer"; desk: string; round: string; reply: RoundReply };

export type RoundReply = { answers: JsonObject } | { error: PackedError };

/** In the progress that a worker sends to a durable call's followers, this param has its open questions, by round. */
export const ROUNDS_PARAM = "toolyard/rounds";

/** What a gateway tells every worker. */
export type Broadcast =
  | { type: "roll_call" }
  | { type: "release"; affinity: string }
  | { type: "release_person"; person: string }
  | { type: "remove_person"; person: string }
  | { type: "retire" | "keep"; fingerprint: string };

/** How a durable call ended, and its last progress notification. */
export type StoredOutcome = { progress?: Notification } & ({ result: JsonObject } | { error: PackedError });

/** Passed on as it is, where zod's own record type would copy it and drop `__proto__`. */
export const AnyObject = z.custom<JsonObject>(isObject);
export const AnyNotification = z.object({ method: z.string(), params: AnyObject.optional() });
const Address = z.string().regex(/^[\w-]{1,64}\.[\w-]{1,64}$/);

/** A worker's answer to a ticket: it has reserved a slot, and waits for the work at `desk`. */
export const ReservationMessage = z.object({ worker: Address, desk: Address });
export type ReservationMessage = z.infer<typeof ReservationMessage>;

/** What a worker tells every gateway. */
export const WorkerEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.enum(["here", "leaving"]),
    worker: Address,
    pool: z.string().regex(POOL_NAME),
    concurrency: z.int().positive().optional(),
    /** Absent from a worker of an older release, which needs a reservation for every call. */
    takesDirectCalls: z.boolean().optional(),
  }),
  z.object({
    type: z.literal("lists_changed"),
    worker: Address,
    server: z.string(),
    holder: z.string().optional(),
  }),
]);
export type WorkerEvent = z.infer<typeof WorkerEvent>;

const Round = z.looseObject({ inputRequests: z.record(z.string(), AnyNotification) });
export const Rounds = z.record(z.string(), Round).default({});

/** What a worker sends to a caller. */
export const CallerMessage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("notify"), notification: AnyNotification }),
  z.object({ type: z.literal("ask"), round: Round }),
]);

const List = z.array(z.unknown());

const EraManifest = z.object({
  era: z.enum(["legacy", "modern"]),
  capabilities: AnyObject,
  instructions: z.string().optional(),
  tools: List,
  prompts: List.optional(),
  resources: List.optional(),
  resourceTemplates: List.optional(),
  warnings: z.array(z.string()),
});

const BothErasManifest = EraManifest.extend({
  hasBothEras: z.boolean().optional(),
  legacy: EraManifest.optional(),
});

/** A manifest or, as `obstacle`, the reason why the worker cannot start the server. */
export const DiscoveryReply = z.union([
  z.object({ obstacle: z.string() }),
  BothErasManifest.extend({ isApp: z.boolean().optional(), withUi: BothErasManifest.optional() }),
]);

/** What a server sent between calls. The worker sends it to the gateway that last used the connection. */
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
    offer: EraManifest,
  }),
]);
export type ConnectionEvent = z.infer<typeof ConnectionEvent>;
