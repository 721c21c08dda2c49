import type { IncomingMessage, ServerResponse } from "node:http";
import { Failure, MAX_REQUEST_PARTS, objectOf, parseJson, toErrorObject } from "@toolyard/base";
import type { MessageBus, Sealer, Store } from "@toolyard/store";
import { RpcBus, withStoreFailure } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Implementation } from "../eras.ts";
import { ErrorCode } from "../error-codes.ts";
import { isAtLeast } from "../log-levels.ts";
import { isId, type Message, type Notification } from "../messages.ts";
import type { Service } from "../service.ts";
import { readBody } from "./body.ts";
import { classify } from "./classify.ts";
import type { Context } from "./context.ts";
import { findSession, serveLegacy } from "./legacy/serve.ts";
import { affinityOf, Sessions, sessionOf, type Visit } from "./legacy/sessions.ts";
import { openStream, tellStream } from "./legacy/stream.ts";
import { serveModern } from "./modern/serve.ts";
import { OpenStreams } from "./open-streams.ts";
import { Reply } from "./reply.ts";

export interface EndpointOptions {
  identity: Implementation;
  store: Store;
  mail: MessageBus;
  sealer: Sealer;
  log: Logger;
  sessionIdleMs: number;
  onSessionEnd(affinity: string): unknown;
}

/** MCP over Streamable HTTP, for clients of both eras. Its callers have already authenticated. */
export class Endpoint {
  readonly #context: Context;
  readonly #onSessionEnd: (affinity: string) => unknown;

  private constructor(context: Context, onSessionEnd: (affinity: string) => unknown) {
    this.#context = context;
    this.#onSessionEnd = onSessionEnd;
  }

  static async open(options: EndpointOptions): Promise<Endpoint> {
    const { identity, store, mail, sealer, log } = options;
    const switchboard = await RpcBus.open(mail, "endpoint:");
    const sessions = await Sessions.open(store, mail, options.sessionIdleMs);
    const context = { identity, sealer, switchboard, sessions, streams: new OpenStreams(), log };
    return new Endpoint(context, options.onSessionEnd);
  }

  async serve(incoming: IncomingMessage, outgoing: ServerResponse, service: Service): Promise<void> {
    const reply = new Reply(outgoing);
    try {
      if (incoming.method === "POST") await this.#post(incoming, reply, service);
      else await this.#sessionVerb(incoming, reply, service);
    } catch (thrown) {
      const error = withStoreFailure(thrown);
      if (!(error instanceof Failure))
        this.#context.log.error(
          { err: error, requestId: service.requestId },
          "a request failed unexpectedly",
        );
      reply.finish({ error: toErrorObject(error) }, error instanceof Failure ? error.status : 500);
    }
  }

  /** Sends a log message that belongs to no call to the session with this affinity, if there is one. */
  async logToSession(affinity: string, notification: Notification): Promise<void> {
    const id = sessionOf(affinity);
    const session = id && (await this.#context.sessions.find(id));
    if (!session || !isAtLeast(notification.params?.level, session.logLevel ?? "debug")) return;
    await tellStream(this.#context, session, { type: "notify", notification });
  }

  /** Ends the streams that would otherwise never end, so that their clients reconnect elsewhere. */
  endStreams(): void {
    this.#context.streams.close();
  }

  close(): void {
    this.#context.sessions.close();
    this.#context.switchboard.close();
  }

  async #post(incoming: IncomingMessage, reply: Reply, service: Service): Promise<void> {
    const { headers } = incoming;
    let body: unknown;
    try {
      body = parseJson(await readBody(incoming), MAX_REQUEST_PARTS);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return reply.finish(
        { id: null, error: { code: ErrorCode.parse, message: "The body is not JSON." } },
        400,
      );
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

  async #sessionVerb({ method, headers }: IncomingMessage, reply: Reply, service: Service): Promise<void> {
    const namesSession = headers["mcp-session-id"] !== undefined && (method === "GET" || method === "DELETE");
    const visit = namesSession && (await findSession(this.#context, service, headers));
    if (!visit) {
      reply.header("allow", "POST");
      const message = "This is a Streamable HTTP endpoint: send MCP messages with POST.";
      return reply.finish({ error: { code: ErrorCode.invalidRequest, message } }, 405);
    }
    if (method === "DELETE") return this.#endSession(visit, reply);
    if (!reply.canStream) throw new Failure("invalid", "The Accept header must allow text/event-stream.");
    return openStream(this.#context, service, visit.id, reply);
  }

  async #endSession({ id, session }: Visit, reply: Reply): Promise<void> {
    await this.#context.sessions.end(id);
    await tellStream(this.#context, session, { type: "close" });
    await this.#onSessionEnd(affinityOf(id));
    reply.close(200);
  }
}
