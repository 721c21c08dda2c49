import { Failure } from "@toolyard/base";
import { EndpointGone } from "@toolyard/store";
import type { Notification } from "../../messages.ts";
import type { EndpointContext, HttpExchange } from "../state/context.ts";
import { type Session, sessionAffinityOf } from "../state/sessions.ts";

export type StreamCommand =
  | { type: "subscribe" | "unsubscribe"; uri: string }
  | { type: "notify"; notification: Notification }
  | { type: "close" };

/**
 * Serves a session's GET stream. The stream holds the session's subscriptions, so they follow the
 * client to whichever replica it reconnects to.
 */
export async function openStream({ context, service, reply }: HttpExchange, id: string): Promise<void> {
  const { sessions, streams, rpc, log } = context;
  const subscriptions = new Map<string, AbortController>();
  const notify = (notification: Notification): void => reply.send(notification);

  function unsubscribe(uri: string): void {
    subscriptions.get(uri)?.abort(new Failure("cancelled", "The client unsubscribed."));
    subscriptions.delete(uri);
  }

  async function subscribe(uri: string): Promise<void> {
    if (subscriptions.has(uri) || reply.closed) return;
    const controller = new AbortController();
    subscriptions.set(uri, controller);
    try {
      await service.subscribe(uri, sessionAffinityOf(id), { signal: controller.signal, notify });
    } catch (error) {
      unsubscribe(uri);
      throw error;
    }
  }

  function end(): void {
    unregister();
    rpcEndpoint.close();
    stopWatching();
    clearInterval(renewalTimer);
    for (const uri of subscriptions.keys()) unsubscribe(uri);
    reply.close();
  }

  const unregister = streams.add(end);
  const rpcEndpoint = rpc.serve<StreamCommand>(async (command) => {
    if (command.type === "close") end();
    else if (command.type === "notify") notify(command.notification);
    else if (command.type === "subscribe") await subscribe(command.uri);
    else unsubscribe(command.uri);
  });
  const stopWatching = service.watchLists((kind) => notify({ method: `notifications/${kind}/list_changed` }));
  const renewalTimer = setInterval(() => {
    sessions.find(id).then(
      (session) => session ?? end(),
      (err) => log.debug({ err }, "a session could not be renewed"),
    );
  }, sessions.idleMs / 3);
  reply.onDisconnect(end);

  try {
    const before = await sessions.change(id, () => ({ stream: rpcEndpoint.address }));
    reply.openStream();
    await sendToStream(context, before, { type: "close" });
    for (const uri of before.subscriptions) {
      subscribe(uri).catch((err) => log.warn({ err }, "a subscription could not be resumed"));
    }
  } catch (error) {
    reply.close(503);
    end();
    throw error;
  }
}

/** Sends a command to the session's stream, on any replica. Resolves with false if there is no stream. */
export async function sendToStream(
  context: EndpointContext,
  session: Session,
  command: StreamCommand,
): Promise<boolean> {
  if (session.stream === undefined) return false;
  try {
    await context.rpc.request(session.stream, command);
    return true;
  } catch (error) {
    if (error instanceof EndpointGone) return false;
    throw error;
  }
}
