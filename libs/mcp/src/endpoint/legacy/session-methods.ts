import { Failure, type JsonObject, objectOf } from "@toolyard/base";
import { LATEST_LEGACY_VERSION, LEGACY_VERSIONS } from "../../eras.ts";
import { isLogLevel } from "../../log-levels.ts";
import type { Service } from "../../service.ts";
import type { Context } from "../context.ts";
import { MAX_SUBSCRIPTIONS, tooManySubscriptions } from "../open-streams.ts";
import type { Reply } from "../reply.ts";
import { affinityOf } from "./sessions.ts";
import { tellStream } from "./stream.ts";

/** A session's record is read often and kept long, so what a client can put in it is bounded. */
const MAX_STORED_LENGTH = 8192;

type SessionMethod = (context: Context, service: Service, id: string, params: JsonObject) => Promise<void>;

/** The requests that change a session, and have an empty result. */
export const SESSION_METHODS: ReadonlyMap<string, SessionMethod> = new Map([
  ["logging/setLevel", setLevel],
  ["resources/subscribe", subscribe],
  ["resources/unsubscribe", unsubscribe],
]);

export async function initialize(
  context: Context,
  service: Service,
  params: JsonObject,
  reply: Reply,
): Promise<JsonObject> {
  const capabilities = objectOf(params.capabilities);
  if (JSON.stringify(capabilities).length > MAX_STORED_LENGTH) {
    throw new Failure("invalid", `The capabilities are over the limit of ${MAX_STORED_LENGTH} characters.`);
  }
  reply.header(
    "mcp-session-id",
    await context.sessions.create({ owner: service.owner, capabilities, subscriptions: [] }),
  );
  return {
    protocolVersion:
      LEGACY_VERSIONS.find((version) => version === params.protocolVersion) ?? LATEST_LEGACY_VERSION,
    serverInfo: context.identity,
    ...(await service.describe()),
  };
}

async function setLevel(
  context: Context,
  _service: Service,
  id: string,
  { level }: JsonObject,
): Promise<void> {
  if (!isLogLevel(level)) throw new Failure("invalid", "The level is not one of MCP's log levels.");
  await context.sessions.change(id, () => ({ logLevel: level }));
}

async function subscribe(context: Context, service: Service, id: string, params: JsonObject): Promise<void> {
  const uri = uriOf(params);
  const session = await context.sessions.change(id, ({ subscriptions }) => {
    if (subscriptions.includes(uri)) return {};
    if (subscriptions.length >= MAX_SUBSCRIPTIONS) throw tooManySubscriptions();
    return { subscriptions: [...subscriptions, uri] };
  });
  const trial = new AbortController();
  try {
    if (await tellStream(context, session, { type: "subscribe", uri })) return;
    // With no stream yet there is nowhere to send updates, but the server may still refuse.
    await service.subscribe(uri, affinityOf(id), { signal: trial.signal, notify: () => {} });
  } catch (error) {
    await unsubscribe(context, service, id, params);
    throw error;
  } finally {
    trial.abort(new Failure("cancelled", "The client has no stream open."));
  }
}

async function unsubscribe(
  context: Context,
  _service: Service,
  id: string,
  params: JsonObject,
): Promise<void> {
  const uri = uriOf(params);
  const session = await context.sessions.change(id, ({ subscriptions }) => ({
    subscriptions: subscriptions.filter((subscribed) => subscribed !== uri),
  }));
  await tellStream(context, session, { type: "unsubscribe", uri });
}

function uriOf({ uri }: JsonObject): string {
  if (typeof uri === "string" && uri.length <= MAX_STORED_LENGTH) return uri;
  throw new Failure("invalid", `The uri must be a string of at most ${MAX_STORED_LENGTH} characters.`);
}
