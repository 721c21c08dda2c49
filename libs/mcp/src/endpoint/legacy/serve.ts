import type { IncomingHttpHeaders } from "node:http";
import type { JsonObject } from "@toolyard/base";
import { Failure, isFailure, RateLimited } from "@toolyard/base";
import { LEGACY_VERSIONS } from "../../eras.ts";
import { isId, isRequest, isResponse, type Message, type Request, type Response } from "../../messages.ts";
import type { Caller, Service } from "../../service.ts";
import type { Context } from "../context.ts";
import { failedOutcome } from "../outcome.ts";
import type { Reply } from "../reply.ts";
import { askClient, deliverAnswer } from "./ask.ts";
import { callerSession } from "./caller-session.ts";
import { initialize, SESSION_METHODS } from "./session-methods.ts";
import { affinityOf, sessionNotFound, type Visit } from "./sessions.ts";
import { resultForLegacy } from "./translate.ts";

const MAX_BATCH = 100;

/** The session that a request names. Someone else's looks like one that does not exist. */
export async function findSession(
  context: Context,
  service: Service,
  headers: IncomingHttpHeaders,
): Promise<Visit | undefined> {
  const { "mcp-session-id": id, "mcp-protocol-version": version } = headers;
  // Some clients never send the version header, so only a wrong one is refused.
  if (version !== undefined && !LEGACY_VERSIONS.includes(String(version))) {
    throw new Failure("invalid", `Sessions speak the protocol versions ${LEGACY_VERSIONS.join(", ")}.`);
  }
  if (typeof id !== "string") return undefined;
  const session = await context.sessions.find(id);
  if (session?.owner !== service.owner) throw sessionNotFound();
  return { id, session };
}

/** Serves a POST. Without a session, as from curl, everything works that needs none. */
export async function serveLegacy(
  context: Context,
  service: Service,
  body: Message | Message[],
  headers: IncomingHttpHeaders,
  reply: Reply,
): Promise<void> {
  const starts = "method" in body && body.method === "initialize";
  const visit = starts ? undefined : await findSession(context, service, headers);

  async function serve(message: Message): Promise<Response | undefined> {
    if (isRequest(message)) return respond(context, service, message, visit, reply);
    if (!visit) return undefined;
    if (isResponse(message)) {
      await deliverAnswer(context.switchboard, visit.id, message);
    } else if (message.method === "notifications/cancelled" && isId(message.params?.requestId)) {
      await context.sessions.cancel(visit.id, message.params.requestId);
    }
    return undefined;
  }

  if (!Array.isArray(body)) {
    const response = await serve(body);
    return response ? reply.finish(response) : reply.close();
  }
  if (body.length > MAX_BATCH) throw new Failure("too_large", `A batch holds at most ${MAX_BATCH} messages.`);
  const responses = (await Promise.all(body.map(serve))).filter((response) => response !== undefined);
  // Some of a batch may have run, so its status never invites a retry.
  return responses.length > 0 ? reply.finish(responses, 200) : reply.close();
}

async function respond(
  context: Context,
  service: Service,
  { id, method, params }: Request,
  visit: Visit | undefined,
  reply: Reply,
): Promise<Response | undefined> {
  const controller = new AbortController();
  // Streams are not resumable, so the result of a client that left could reach nobody.
  reply.onLeave(() => controller.abort(new Failure("cancelled", "The client left.")));
  const forget = visit && context.sessions.running.add(visit.id, { id, controller });
  const caller: Caller = {
    affinity: visit ? affinityOf(visit.id) : service.affinity,
    requestId: service.requestId,
    session: visit && callerSession(context, visit, reply),
    capabilities: visit && reply.canStream ? visit.session.capabilities : {},
    // Until a level is set, what to send is the server's choice.
    logLevel: visit?.session.logLevel ?? "default",
    retries: false,
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    notify: (notification) => reply.send(notification),
    ask: (round, signal) => askClient(context.switchboard, visit?.id ?? "", reply, round, signal),
  };

  async function run(body: JsonObject): Promise<JsonObject> {
    if (method === "initialize") return initialize(context, service, body, reply);
    if (method === "ping") return {};
    const change = SESSION_METHODS.get(method);
    if (!change) return resultForLegacy(method, await service.handle(method, body, caller));
    if (!visit) throw new Failure("invalid", `${method} needs a session. Send initialize first.`);
    await change(context, service, visit.id, body);
    return {};
  }

  try {
    return { id, result: await run(params ?? {}) };
  } catch (error) {
    if (error instanceof RateLimited) reply.retryAfter(error.retryAfterSeconds);
    if (!isFailure(error, "cancelled") || !reply.canStream)
      return { id, ...failedOutcome(method, error, context.log, service.requestId) };
    // A cancelled request gets no response: its stream just ends.
    reply.openStream();
    return undefined;
  } finally {
    forget?.();
  }
}
