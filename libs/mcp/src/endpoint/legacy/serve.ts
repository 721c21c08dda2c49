import { Failure, isFailure, type JsonObject, stringOf } from "@toolyard/base";
import { LEGACY_VERSIONS } from "../../eras.ts";
import { isId, isRequest, isResponse, type Message, type Request, type Response } from "../../messages.ts";
import type { Caller } from "../../service.ts";
import { failedOutcome } from "../http/failed-outcome.ts";
import type { CallReply } from "../http/reply.ts";
import type { HttpExchange } from "../state/context.ts";
import { handshakeIn, sessionIdIn } from "../state/session-header.ts";
import { type ActiveSession, type Session, sessionAffinityOf, sessionNotFound } from "../state/sessions.ts";
import { askClient, deliverAnswer } from "./ask.ts";
import { callerSession } from "./caller-session.ts";
import { callReplyOf } from "./resumption/resumable-reply.ts";
import { initialize, newSession, SESSION_METHODS } from "./session-methods.ts";
import { resultForLegacy } from "./translate.ts";

const MAX_BATCH = 100;
/** The TypeScript and Python SDKs give a reason with "timed out" in it, and the Rust SDK "request timeout". */
const TIMEOUT_REASON = /timed? ?out/i;

/**
 * Finds the session that a request names. Another owner's session is reported as not found.
 * One that has expired is made again, since some clients never start another.
 */
export async function findSession(exchange: HttpExchange): Promise<ActiveSession | undefined> {
  const { context, service, headers } = exchange;
  const { "mcp-session-id": header, "mcp-protocol-version": version } = headers;
  // Some clients never send the version header, so only a wrong one is refused.
  if (version !== undefined && !LEGACY_VERSIONS.includes(String(version))) {
    throw new Failure("invalid", `Sessions speak the protocol versions ${LEGACY_VERSIONS.join(", ")}.`);
  }
  if (typeof header !== "string") return undefined;
  const id = sessionIdIn(header);
  const session = (await context.sessions.find(id)) ?? (await revive(exchange, header));
  if (session?.owner !== service.owner) throw sessionNotFound();
  return { id, session };
}

async function revive(exchange: HttpExchange, header: string): Promise<Session | undefined> {
  const { context, service } = exchange;
  const handshake = handshakeIn(context.sealer, header, service.owner);
  return handshake && context.sessions.revive(sessionIdIn(header), newSession(exchange, handshake));
}

/** Serves a POST. A client with no session, such as curl, can use every method that needs none. */
export async function serveLegacy(exchange: HttpExchange, body: Message | Message[]): Promise<void> {
  const isInitialize = "method" in body && body.method === "initialize";
  const active = isInitialize ? undefined : await findSession(exchange);
  const messages = Array.isArray(body) ? body : [body];
  if (messages.length > MAX_BATCH)
    throw new Failure("too_large", `A batch holds at most ${MAX_BATCH} messages.`);
  const reply = callReplyOf(exchange, active, messages);

  const serve = (message: Message): Promise<Response | undefined> =>
    isRequest(message) ? respond(exchange, reply, message, active) : receive(exchange, message, active);

  if (!Array.isArray(body)) {
    const response = await serve(body);
    return response ? reply.finish(response) : reply.close();
  }
  const responses = (await Promise.all(body.map(serve))).filter((response) => response !== undefined);
  // Part of a batch may have run, so the status must never invite a retry.
  return responses.length > 0 ? reply.finish(responses, 200) : reply.close();
}

/** Takes a client's answer or notification, which gets no response. */
async function receive(
  { context }: HttpExchange,
  message: Message,
  active: ActiveSession | undefined,
): Promise<undefined> {
  if (!active) return;
  if (isResponse(message)) {
    await deliverAnswer(context.rpc, active.id, message);
  } else if (message.method === "notifications/cancelled" && isId(message.params?.requestId)) {
    const hasTimedOut = TIMEOUT_REASON.test(stringOf(message.params.reason));
    await context.sessions.cancel(active.id, message.params.requestId, hasTimedOut);
  }
}

async function respond(
  exchange: HttpExchange,
  callReply: CallReply,
  { id, method, params }: Request,
  active: ActiveSession | undefined,
): Promise<Response | undefined> {
  const { context, service, reply } = exchange;
  const controller = new AbortController();
  callReply.onDisconnect(() => controller.abort(new Failure("cancelled", "The client left.")));
  const unregister = active && context.sessions.running.add(active.id, { id, controller });
  const caller: Caller = {
    affinity: active ? sessionAffinityOf(active.id) : service.affinity,
    requestId: service.requestId,
    session: active && callerSession(exchange, callReply, active),
    capabilities: active && reply.canStream ? active.session.capabilities : {},
    clientName: active?.session.clientName,
    // Until the client sets a level, the server chooses which log messages to send.
    logLevel: active?.session.logLevel ?? "default",
    canRetryWithInput: false,
    memory: exchange.memory,
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    notify: (notification) => callReply.send(notification),
    ask: (round, signal) => askClient(context.rpc, active?.id ?? "", callReply, round, signal),
  };

  async function run(body: JsonObject): Promise<JsonObject> {
    if (method === "initialize") return initialize(exchange, body);
    if (method === "ping") return {};
    const sessionMethod = SESSION_METHODS.get(method);
    if (!sessionMethod) return resultForLegacy(method, await service.handle(method, body, caller));
    if (!active) throw new Failure("invalid", `${method} needs a session. Send initialize first.`);
    await sessionMethod(exchange, active.id, body);
    return {};
  }

  try {
    return { id, result: await run(params ?? {}) };
  } catch (error) {
    reply.passOnRetryAfter(error);
    if (!isFailure(error, "cancelled") || !reply.canStream)
      return { id, ...failedOutcome(method, error, context.log, service.requestId) };
    // A cancelled request gets no response: its stream just ends.
    reply.openStream();
    return undefined;
  } finally {
    unregister?.();
  }
}
