import { setMaxListeners } from "node:events";
import { deferred, Failure, type JsonObject, objectOf, stringOf, unlessAborted } from "@toolyard/base";
import { z } from "zod";
import { LIST_KINDS, Meta } from "../../eras.ts";
import type { Notification, Request } from "../../messages.ts";
import { declaresTasks, tasksNotDeclared } from "../../tasks.ts";
import type { HttpExchange } from "../state/context.ts";
import { MAX_SUBSCRIPTIONS, tooManySubscriptions } from "../state/open-streams.ts";

const ListenFilter = z.object({
  toolsListChanged: z.boolean().optional(),
  promptsListChanged: z.boolean().optional(),
  resourcesListChanged: z.boolean().optional(),
  resourceSubscriptions: z.array(z.string()).optional(),
  taskIds: z.array(z.string()).optional(),
});

/** Serves `subscriptions/listen`. Resolves with the closing result when Toolyard ends the stream. */
export async function listen(
  { context, service, reply }: HttpExchange,
  request: Request,
): Promise<JsonObject> {
  const { data: filter } = ListenFilter.safeParse(request.params?.notifications);
  if (!filter) throw new Failure("invalid", "params.notifications must say which notifications to send.");
  if (!reply.canStream) throw new Failure("invalid", "The Accept header must allow text/event-stream.");
  const capabilities = objectOf(objectOf(request.params?._meta)[Meta.capabilities]);
  // Notifications of tasks are optional, so the acknowledgement leaves their ids out.
  if (filter.taskIds && !declaresTasks(capabilities)) throw tasksNotDeclared();
  const uris = [...new Set(filter.resourceSubscriptions)];
  if (uris.length > MAX_SUBSCRIPTIONS) throw tooManySubscriptions();

  const tag = { [Meta.subscription]: request.id };
  const send = ({ method, params }: Notification): void =>
    reply.send({ method, params: { ...params, _meta: { ...objectOf(params?._meta), ...tag } } });
  // Nothing may precede the acknowledgement, so one notification of each kind is buffered until then.
  let buffered: Map<string, Notification> | undefined = new Map();
  const notify = (notification: Notification): void => {
    if (buffered) buffered.set(`${notification.method} ${stringOf(notification.params?.uri)}`, notification);
    else send(notification);
  };

  const ended = deferred();
  const unregister = context.streams.add(ended.resolve);
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const cancel = (): void => controller.abort(new Failure("cancelled", "The client stopped listening."));
  reply.onDisconnect(cancel);
  const kinds = LIST_KINDS.filter((kind) => filter[`${kind}ListChanged`]);
  const stopWatching = service.watchLists((kind) => {
    if (kinds.includes(kind)) notify({ method: `notifications/${kind}/list_changed` });
  });

  try {
    const attempts = await Promise.allSettled(
      uris.map((uri) => service.subscribe(uri, service.affinity, { signal, notify })),
    );
    const notifications: JsonObject = Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true]));
    const subscribed = uris.filter((_, index) => attempts[index]?.status === "fulfilled");
    if (uris.length > 0) notifications.resourceSubscriptions = subscribed;
    send({ method: "notifications/subscriptions/acknowledged", params: { notifications } });
    buffered.forEach(send);
    buffered = undefined;
    await unlessAborted(ended.promise, signal);
    return { _meta: tag };
  } finally {
    unregister();
    stopWatching();
    cancel();
  }
}
