import { settlesWithin } from "@toolyard/base";
import type { CallerSession } from "../../service.ts";
import type { CallReply } from "../http/reply.ts";
import type { HttpExchange } from "../state/context.ts";
import type { ActiveSession } from "../state/sessions.ts";
import { sendToStream } from "./stream.ts";

/** The wait is bounded because the replica that holds the stream may be frozen. */
const STREAM_TIMEOUT_MS = 1000;

/** Gives a service access to the session of the request that it is handling. */
export function callerSession(
  { context }: HttpExchange,
  reply: CallReply,
  { id, session }: ActiveSession,
): CallerSession {
  let latest = session;
  return {
    state: session.state,
    async change(change) {
      latest = await context.sessions.change(id, ({ state }) => ({ state: change(state) }));
    },
    async notify(notification) {
      const sending = sendToStream(context, latest, { type: "notify", notification }).catch(() => false);
      const isSent = (await settlesWithin(sending, STREAM_TIMEOUT_MS)) && (await sending);
      if (!isSent) reply.send(notification);
    },
  };
}
