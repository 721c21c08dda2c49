import { settlesWithin } from "@toolyard/base";
import type { CallerSession } from "../../service.ts";
import type { Context } from "../context.ts";
import type { Reply } from "../reply.ts";
import type { Visit } from "./sessions.ts";
import { tellStream } from "./stream.ts";

/** The replica that holds a stream may be frozen. */
const TELLING_MS = 1000;

/** What a service may do with the session of the request that it is handling. */
export function callerSession(context: Context, { id, session }: Visit, reply: Reply): CallerSession {
  let latest = session;
  return {
    state: session.state,
    async change(change) {
      latest = await context.sessions.change(id, ({ state }) => ({ state: change(state) }));
    },
    async notify(notification) {
      const telling = tellStream(context, latest, { type: "notify", notification }).catch(() => false);
      const isTold = (await settlesWithin(telling, TELLING_MS)) && (await telling);
      if (!isTold) reply.send(notification);
    },
  };
}
