import type { IncomingMessage, ServerResponse } from "node:http";
import { Failure, MAX_REQUEST_PARTS, objectOf, parseJson, toErrorObject } from "@toolyard/base";
import { type MessageBus, RpcBus, type Sealer, type Store, withStoreFailure } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Implementation } from "../eras.ts";
import { ErrorCode } from "../error-codes.ts";
import { isAtLeast } from "../log-levels.ts";
import { isId, type Message, type Notification } from "../messages.ts";
import type { McpService } from "../service.ts";
import { classify } from "./classify.ts";
import { readBody } from "./http/body.ts";
import { Reply } from "./http/reply.ts";
import { findSession, serveLegacy } from "./legacy/serve.ts";
import { openStream, sendToStream } from "./legacy/stream.ts";
import { serveModern } from "./modern/serve.ts";
import type { EndpointContext } from "./state/context.ts";
import { OpenStreams } from "./state/open-streams.ts";
import { type ActiveSession, Sessions, sessionAffinityOf, sessionIdOf } from "./state/sessions.ts";

export interface EndpointOptions {
  identity: Implementation;
  store: Store;
  bus: MessageBus;
  sealer: Sealer;
  log: Logger;
  sessionIdleMs: number;
  onSessionEnd(affinity: string): unknown;
}

/** MCP over Streamable HTTP, for clients of both eras. Its callers have already authenticated. */
export class McpEndpoint {
  readonly #context: EndpointContext;

  private constructor(context: EndpointContext) {
    this.#context = context;
  }

  static async open(options: EndpointOptions): Promise<McpEndpoint> {
    const { identity, store, bus, sealer, log, onSessionEnd } = options;
    const rpc = await RpcBus.open(bus, "endpoint:");
    const sessions = await Sessions.open(store, bus, options.sessionIdleMs);
    const streams = new OpenStreams();
    return new McpEndpoint({ identity, sealer, rpc, sessions, streams, log, onSessionEnd });
  }

  async serve(incoming: IncomingMessage, outgoing: ServerResponse, service: McpService): Promise<void> {
    const reply = new Reply(outgoing);
    try {
      if (incoming.method === "POST") await this.#post(incoming, reply, service);
      else await this.#getOrDelete(incoming, reply, service);
    } catch (thrown) {
      const error = withStoreFailure(thrown);
      const logged = { err: error, requestId: service.requestId };
      if (!(error instanceof Failure)) this.#context.log.error(logged, "a request failed unexpectedly");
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

  close(): void {
    this.#context.sessions.close();
    this.#context.rpc.close();
  }

  async #post(incoming: IncomingMessage, reply: Reply, service: McpService): Promise<void> {
    const { headers } = incoming;
    let body: unknown;
    try {
      body = parseJson(await readBody(incoming), MAX_REQUEST_PARTS);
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
    if (route.kind === "legacy") return serveLegacy(this.#context, service, body as Message, headers, reply);
    if (route.messageKind === "notification") return reply.close();
    return serveModern(this.#context, service, route.message, headers, reply);
  }

  async #getOrDelete({ method, headers }: IncomingMessage, reply: Reply, service: McpService): Promise<void> {
    const namesSession = headers["mcp-session-id"] !== undefined && (method === "GET" || method === "DELETE");
    const active = namesSession && (await findSession(this.#context, service, headers));
    if (!active) {
      reply.header("allow", "POST");
      const message = "This is a Streamable HTTP endpoint: send MCP messages with POST.";
      return reply.finish({ error: { code: ErrorCode.invalidRequest, message } }, 405);
    }
    if (method === "DELETE") return this.#endSession(active, reply);
    if (!reply.canStream) throw new Failure("invalid", "The Accept header must allow text/event-stream.");
    return openStream(this.#context, service, active.id, reply);
  }

  async #endSession({ id, session }: ActiveSession, reply: Reply): Promise<void> {
    await this.#context.sessions.end(id);
    await sendToStream(this.#context, session, { type: "close" });
    await this.#context.onSessionEnd(sessionAffinityOf(id));
    reply.close(200);
  }
}
