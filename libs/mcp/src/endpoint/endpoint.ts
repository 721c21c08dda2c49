import type { IncomingMessage, ServerResponse } from "node:http";
import { Failure, isFailure, objectOf, pollWithin, toErrorObject } from "@toolyard/base";
import { RpcBus, withStoreFailure } from "@toolyard/store";
import { ErrorCode } from "../error-codes.ts";
import { isAtLeast } from "../log-levels.ts";
import { isId, type Message, type Notification, REQUEST_SHAPE } from "../messages.ts";
import type { McpService } from "../service.ts";
import { messageWithoutUnset } from "../unset-fields.ts";
import { classify } from "./classify.ts";
import { readJsonBody } from "./http/body.ts";
import { Reply } from "./http/reply.ts";
import { admitRequest } from "./http/request-memory.ts";
import { resumeStream } from "./legacy/resumption/resume-stream.ts";
import { findSession, serveLegacy } from "./legacy/serve.ts";
import { openStream, sendToStream } from "./legacy/stream.ts";
import { serveModern } from "./modern/serve.ts";
import type { EndpointContext, EndpointOptions, HttpExchange } from "./state/context.ts";
import { OpenStreams } from "./state/open-streams.ts";
import { ReplayBuffers } from "./state/replay-buffers.ts";
import { type ActiveSession, Sessions, sessionAffinityOf, sessionIdOf } from "./state/sessions.ts";

/** Time for a client whose stream has just broken to reconnect to another replica, and fetch its result. */
const LAST_RESUMPTIONS_MS = 3000;

/** MCP over Streamable HTTP, for clients of both eras. Its callers have already authenticated. */
export class McpEndpoint {
  readonly #context: EndpointContext;

  private constructor(context: EndpointContext) {
    this.#context = context;
  }

  static async open({ store, bus, quota, sessionIdleMs, ...options }: EndpointOptions): Promise<McpEndpoint> {
    const rpc = await RpcBus.open(bus, "endpoint:");
    const sessions = await Sessions.open(store, bus, quota, sessionIdleMs);
    return new McpEndpoint({
      ...options,
      rpc,
      sessions,
      streams: new OpenStreams(),
      replayBuffers: new ReplayBuffers(),
    });
  }

  async serve(incoming: IncomingMessage, outgoing: ServerResponse, service: McpService): Promise<void> {
    const reply = new Reply(outgoing, service.memory?.owner ?? service.owner);
    try {
      const memory = service.memory ?? admitRequest(service.owner, outgoing);
      const exchange = { context: this.#context, service, headers: incoming.headers, reply, memory };
      if (incoming.method === "POST") await servePost(exchange, incoming);
      else await serveGetOrDelete(exchange, incoming);
    } catch (thrown) {
      const error = withStoreFailure(thrown);
      const logged = { err: error, requestId: service.requestId };
      if (!(error instanceof Failure)) this.#context.log.error(logged, "a request failed unexpectedly");
      if (isFailure(error, "overloaded")) reply.retryAfter(1);
      reply.finish({ error: toErrorObject(error) }, error instanceof Failure ? error.status : 500);
    }
  }

  /** Sends a log message that belongs to no call to the session with this affinity, if there is one. */
  async logToSession(affinity: string, notification: Notification): Promise<void> {
    const id = sessionIdOf(affinity);
    const session = id && (await this.#context.sessions.find(id));
    if (!session || !isAtLeast(notification.params?.level, session.logLevel ?? "debug")) return;
    await sendToStream(this.#context, session, { type: "notify", notification });
  }

  /** Ends the notification streams, so that their clients reconnect to another replica. */
  endStreams(): void {
    this.#context.streams.close();
  }

  /** Results that have not been delivered are lost with this process, so it waits a little for their clients. */
  async close(): Promise<void> {
    const { replayBuffers } = this.#context;
    if (replayBuffers.hasUndelivered)
      await pollWithin(() => !replayBuffers.hasUndelivered, LAST_RESUMPTIONS_MS);
    replayBuffers.close();
    this.#context.sessions.close();
    this.#context.rpc.close();
  }
}

async function servePost(exchange: HttpExchange, incoming: IncomingMessage): Promise<void> {
  const { headers, reply, memory } = exchange;
  let body: unknown;
  try {
    body = messageWithoutUnset(
      await readJsonBody(incoming, headers["content-length"], memory, REQUEST_SHAPE),
    );
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const message = "The body is not JSON.";
    return reply.finish({ id: null, error: { code: ErrorCode.parse, message } }, 400);
  }
  const route = classify(body, headers);
  if (route.kind === "reject") {
    const { id } = objectOf(body);
    const { code, message, data, httpStatus } = route;
    return reply.finish({ id: isId(id) ? id : null, error: { code, message, data } }, httpStatus);
  }
  // The classifier has checked that the body is one message, or a batch of them.
  if (route.kind === "legacy") return await serveLegacy(exchange, body as Message);
  if (route.messageKind === "notification") return reply.close();
  return serveModern(exchange, route.message);
}

async function serveGetOrDelete(exchange: HttpExchange, { method }: IncomingMessage): Promise<void> {
  const { headers, reply } = exchange;
  const namesSession = headers["mcp-session-id"] !== undefined && (method === "GET" || method === "DELETE");
  const active = namesSession && (await findSession(exchange));
  if (!active) {
    reply.header("allow", "POST");
    const message = "This is a Streamable HTTP endpoint: send MCP messages with POST.";
    return reply.finish({ error: { code: ErrorCode.invalidRequest, message } }, 405);
  }
  if (method === "DELETE") return endSession(exchange, active);
  if (!reply.canStream) throw new Failure("invalid", "The Accept header must allow text/event-stream.");
  const lastEventId = headers["last-event-id"];
  return lastEventId ? resumeStream(exchange, active, String(lastEventId)) : openStream(exchange, active.id);
}

async function endSession({ context, reply }: HttpExchange, { id, session }: ActiveSession): Promise<void> {
  await context.sessions.end({ id, session });
  await sendToStream(context, session, { type: "close" });
  await context.onSessionEnd(sessionAffinityOf(id));
  reply.close(200);
}
