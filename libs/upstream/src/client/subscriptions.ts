import { setTimeout as sleep } from "node:timers/promises";
import {
  backoffMs,
  Failure,
  objectOf,
  RpcError,
  retryAfterOf,
  stringOf,
  unlessAborted,
} from "@toolyard/base";
import { LIST_KINDS, type Notification, withoutHop } from "@toolyard/mcp";
import { SUBSCRIBED, type Subscriber, subscriptionEnded } from "../calls/call.ts";
import type { Connection } from "./connection.ts";

const UPDATED = "notifications/resources/updated";
const UNSUBSCRIBE_TIMEOUT_MS = 1000;
/** A stream that lasted this long resets the backoff. */
const HEALTHY_STREAM_MS = 60_000;

/** Sends `SUBSCRIBED` and then the resource's updates, until the signal aborts or the connection is lost. */
export async function followResource(
  connection: Connection,
  uri: string,
  subscriber: Subscriber,
): Promise<never> {
  if (connection.serverInfo?.era === "modern") await followModern(connection, uri, subscriber);
  else await followLegacy(connection, uri, subscriber);
  throw subscriptionEnded(connection.server.name);
}

async function followModern(connection: Connection, uri: string, subscriber: Subscriber): Promise<void> {
  const { signal, notify } = subscriber;
  const refused = new AbortController();
  function onNotification({ method, params = {} }: Notification): void {
    if (method === UPDATED) notify({ method, params: withoutHop(params) });
    if (method !== SUBSCRIBED) return;
    const { resourceSubscriptions } = objectOf(params.notifications);
    const message = `Server "${connection.server.name}" sends no updates for that resource.`;
    if (Array.isArray(resourceSubscriptions) && resourceSubscriptions.includes(uri)) notify({ method });
    else refused.abort(new Failure("invalid", message));
  }
  const params = { notifications: { resourceSubscriptions: [uri] } };
  const stop = AbortSignal.any([signal, refused.signal]);
  await connection.request("subscriptions/listen", params, { signal: stop, onNotification });
}

async function followLegacy(connection: Connection, uri: string, subscriber: Subscriber): Promise<void> {
  const { signal, notify } = subscriber;
  const { observers, subscribers } = connection;
  function observe(notification: Notification): void {
    // An update may name a part of the resource, such as a file in a subscribed folder.
    if (notification.method === UPDATED && isWithin(stringOf(notification.params?.uri), uri))
      notify(notification);
  }
  subscribers.set(uri, (subscribers.get(uri) ?? 0) + 1);
  observers.add(observe);
  try {
    await connection.request("resources/subscribe", { uri }, { signal });
    notify({ method: SUBSCRIBED });
    await unlessAborted(connection.ended, signal);
  } finally {
    observers.delete(observe);
    const remaining = (subscribers.get(uri) ?? 1) - 1;
    subscribers.set(uri, remaining);
    if (remaining === 0) {
      subscribers.delete(uri);
      const options = { signal: AbortSignal.timeout(UNSUBSCRIBE_TIMEOUT_MS) };
      await connection.request("resources/unsubscribe", { uri }, options).catch(() => {});
    }
  }
}

function isWithin(updated: string, uri: string): boolean {
  if (!updated.startsWith(uri)) return false;
  return updated === uri || uri.endsWith("/") || "/?#".includes(updated.charAt(uri.length));
}

/** Listens for list changes while the connection is open. A modern server announces them only to listeners. */
export async function followLists(connection: Connection, onChange: () => void): Promise<void> {
  // A failed start is reported to whoever asked for the connection.
  const info = await connection.ready.catch(() => undefined);
  const kinds = LIST_KINDS.filter((kind) => objectOf(info?.capabilities[kind]).listChanged);
  if (info?.era !== "modern" || kinds.length === 0) return;
  const params = { notifications: Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true])) };
  for (let failures = 0; connection.isOpen; failures++) {
    // After a reconnection, the acknowledgement counts as a change, since one may have been missed.
    const onNotification = ({ method }: Notification): void => {
      if (method !== SUBSCRIBED || failures > 0) onChange();
    };
    const started = Date.now();
    const outcome = await connection
      .request("subscriptions/listen", params, { onNotification })
      .catch((error) => error);
    const retryAfter = retryAfterOf(outcome);
    if (outcome instanceof RpcError && retryAfter === undefined) return;
    if (Date.now() - started > HEALTHY_STREAM_MS) failures = 0;
    await sleep(backoffMs(failures + 1, retryAfter), undefined, { ref: false });
  }
}
