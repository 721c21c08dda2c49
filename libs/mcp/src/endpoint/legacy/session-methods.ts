import { Failure, type JsonObject, objectOf } from "@toolyard/base";
import { clientNameIn } from "../../client-name.ts";
import { LATEST_LEGACY_VERSION, LEGACY_VERSIONS } from "../../eras.ts";
import { isLogLevel } from "../../log-levels.ts";
import type { HttpExchange } from "../state/context.ts";
import { MAX_SUBSCRIPTIONS, tooManySubscriptions } from "../state/open-streams.ts";
import { type Handshake, sessionHeaderOf } from "../state/session-header.ts";
import { type Session, sessionAffinityOf } from "../state/sessions.ts";
import { sendToStream } from "./stream.ts";

/** A session's record is read often and kept long, so what a client can put in it is bounded. */
const MAX_STORED_LENGTH = 8192;

type SessionMethod = (exchange: HttpExchange, id: string, params: JsonObject) => Promise<void>;

/** The requests that change a session, and have an empty result. */
export const SESSION_METHODS: ReadonlyMap<string, SessionMethod> = new Map([
  ["logging/setLevel", setLevel],
  ["resources/subscribe", subscribe],
  ["resources/unsubscribe", unsubscribe],
]);

export async function initialize(exchange: HttpExchange, params: JsonObject): Promise<JsonObject> {
  const { context, service, reply } = exchange;
  const capabilities = objectOf(params.capabilities);
  if (JSON.stringify(capabilities).length > MAX_STORED_LENGTH) {
    throw new Failure("invalid", `The capabilities are over the limit of ${MAX_STORED_LENGTH} characters.`);
  }
  const handshake = { capabilities, clientName: clientNameIn(params.clientInfo) };
  const protocolVersion =
    LEGACY_VERSIONS.find((version) => version === params.protocolVersion) ?? LATEST_LEGACY_VERSION;
  const id = await context.sessions.create({ ...newSession(exchange, handshake), protocolVersion });
  reply.header("mcp-session-id", sessionHeaderOf(context.sealer, id, service.owner, handshake));
  return {
    protocolVersion,
    serverInfo: context.identity,
    ...(await service.describe(handshake.clientName)),
  };
}

export function newSession({ service, memory }: HttpExchange, handshake: Handshake): Session {
  return { owner: service.owner, person: memory.owner, ...handshake, subscriptions: [] };
}

async function setLevel({ context }: HttpExchange, id: string, { level }: JsonObject): Promise<void> {
  if (!isLogLevel(level)) throw new Failure("invalid", "The level is not one of MCP's log levels.");
  await context.sessions.change(id, () => ({ logLevel: level }));
}

async function subscribe(exchange: HttpExchange, id: string, params: JsonObject): Promise<void> {
  const { context, service } = exchange;
  const uri = uriOf(params);
  const session = await context.sessions.change(id, ({ subscriptions }) => {
    if (subscriptions.includes(uri)) return {};
    if (subscriptions.length >= MAX_SUBSCRIPTIONS) throw tooManySubscriptions();
    return { subscriptions: [...subscriptions, uri] };
  });
  const probe = new AbortController();
  try {
    if (await sendToStream(context, session, { type: "subscribe", uri })) return;
    // Without a stream there is nowhere to send updates. Subscribing once shows whether the server refuses.
    await service.subscribe(uri, sessionAffinityOf(id), { signal: probe.signal, notify: () => {} });
  } catch (error) {
    await unsubscribe(exchange, id, params);
    throw error;
  } finally {
    probe.abort(new Failure("cancelled", "The client has no stream open."));
  }
}

async function unsubscribe({ context }: HttpExchange, id: string, params: JsonObject): Promise<void> {
  const uri = uriOf(params);
  const session = await context.sessions.change(id, ({ subscriptions }) => ({
    subscriptions: subscriptions.filter((subscribed) => subscribed !== uri),
  }));
  await sendToStream(context, session, { type: "unsubscribe", uri });
}

function uriOf({ uri }: JsonObject): string {
  if (typeof uri === "string" && uri.length <= MAX_STORED_LENGTH) return uri;
  throw new Failure("invalid", `The uri must be a string of at most ${MAX_STORED_LENGTH} characters.`);
}
