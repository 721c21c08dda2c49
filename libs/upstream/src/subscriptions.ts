import { setTimeout as sleep } from "node:timers/promises";
import {
  backoffMs,
  Failure,
  objectOf,
  RpcError,
  settlesWithin,
  stringOf,
  unlessAborted,
} from "@toolyard/base";
import { type CallerChannel, LIST_KINDS, type Notification, withoutHop } from "@toolyard/mcp";
import { SUBSCRIBED } from "./call.ts";
import type { Connection } from "./connection.ts";

const UPDATED = "notifications/resources/updated";
const UNSUBSCRIBE_MS = 1000;
/** A stream that lasted this long was not part of a run of failures. */
const STEADY_MS = 60_000;

export type Subscriber = Pick<CallerChannel, "signal" | "notify">;

/** Sends `SUBSCRIBED` and then the resource's updates, until the signal aborts or the connection is lost. */
export async function followResource(
  connection: Connection,
  uri: string,
  subscriber: Subscriber,
): Promise<never> {
  if (connection.greeting?.era === "modern") await listenTo(connection, uri, subscriber);
  else await subscribeTo(connection, uri, subscriber);
  throw new Failure("unavailable", `Server "${connection.server.name}" ended a subscription.`);
}

async function listenTo(connection: Connection, uri: string, { signal, notify }: Subscriber): Promise<void> {
  const refused = new AbortController();
  function onNotification({ method, params = {} }: Notification): void {
    if (method === UPDATED) notify({ method, params: withoutHop(params) });
    if (method !== SUBSCRIBED) return;
    const { resourceSubscriptions } = objectOf(params.notifications);
    if (Array.isArray(resourceSubscriptions) && resourceSubscriptions.includes(uri)) notify({ method });
    else
      refused.abort(
        new Failure("invalid", `Server "${connection.server.name}" sends no updates for that resource.`),
      );
  }
  const params = { notifications: { resourceSubscriptions: [uri] } };
  const stop = AbortSignal.any([signal, refused.signal]);
  await connection.request("subscriptions/listen", params, { signal: stop, onNotification });
}

async function subscribeTo(
  connection: Connection,
  uri: string,
  { signal, notify }: Subscriber,
): Promise<void> {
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
    const left = (subscribers.get(uri) ?? 1) - 1;
    subscribers.set(uri, left);
    if (left === 0) {
      subscribers.delete(uri);
      const timeout = AbortSignal.timeout(UNSUBSCRIBE_MS);
      await settlesWithin(
        connection.request("resources/unsubscribe", { uri }, { signal: timeout }),
        UNSUBSCRIBE_MS,
      );
    }
  }
}

function isWithin(updated: string, uri: string): boolean {
  if (!updated.startsWith(uri)) return false;
  return updated === uri || uri.endsWith("/") || "/?#".includes(updated.charAt(uri.length));
}

/** A modern server announces list changes only to those who listen, for as long as the connection lasts. */
export async function followLists(connection: Connection, onChange: () => void): Promise<void> {
  const { era, capabilities } = await connection.ready;
  const kinds = LIST_KINDS.filter((kind) => objectOf(capabilities[kind]).listChanged);
  if (era !== "modern" || kinds.length === 0) return;
  const params = { notifications: Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true])) };
  for (let failures = 0; connection.isOpen; failures++) {
    // After a gap, the acknowledgement stands for whatever was missed.
    const onNotification = ({ method }: Notification): void => {
      if (method !== SUBSCRIBED || failures > 0) onChange();
    };
    const started = Date.now();
    const ending = await connection
      .request("subscriptions/listen", params, { onNotification })
      .catch((error) => error);
    if (ending instanceof RpcError) return;
    if (Date.now() - started > STEADY_MS) failures = 0;
    await sleep(backoffMs(failures + 1), undefined, { ref: false });
  }
}
