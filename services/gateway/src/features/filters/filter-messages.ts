import { type JsonObject, MIB, sizeOf } from "@toolyard/base";
import type { Notification } from "@toolyard/mcp";
import type { Outcome } from "../../core/calls/outcome.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import { type Filtering, inspect } from "./inspect.ts";

const PROGRESS = "notifications/progress";
/** Notifications past these bounds, which a server can send faster than they are scanned, are dropped. */
const MAX_WAITING = 200;
const MAX_WAITING_BYTES = 4 * MIB;

/** Runs the call, and masks what its server and its caller say to each other meanwhile. */
export async function filterMessages(filtering: Filtering, next: RunCall): Promise<Outcome> {
  const { call, policy, webhooks } = filtering;
  const { caller } = call;
  // Webhooks are not asked about notifications, so text that one would have refused must not pass in them.
  const dropsText = webhooks.select(policy.webhooks, "results").length > 0;
  const mask = async (message: JsonObject): Promise<JsonObject> =>
    (await inspect(filtering, "message", message)).masked;
  let sent = Promise.resolve();
  let [waiting, waitingBytes] = [0, 0];

  function notify({ method, params = {} }: Notification): void {
    if (dropsText && method === PROGRESS) caller.notify(figuresOf(params));
    if (dropsText) return;
    const bytes = sizeOf(params);
    if (waiting >= MAX_WAITING || waitingBytes + bytes > MAX_WAITING_BYTES) return;
    [waiting, waitingBytes] = [waiting + 1, waitingBytes + bytes];
    // The scans are queued together, so that each has the scanner's bound on waiting, and are sent in order.
    const masking = mask(params).catch(() => undefined);
    sent = sent
      .then(async () => {
        const masked = await masking;
        [waiting, waitingBytes] = [waiting - 1, waitingBytes - bytes];
        if (masked) caller.notify({ method, params: masked });
      })
      .catch(() => {});
  }

  call.caller = {
    ...caller,
    notify,
    async ask(round, signal) {
      const masked = await mask(round);
      // Masking changes only text, so these are still questions.
      return mask(await caller.ask(masked as typeof round, signal));
    },
  };
  const outcome = await next(call);
  call.caller = caller;
  await sent;
  return outcome;
}

function figuresOf({ progressToken, progress, total }: JsonObject): Notification {
  return { method: PROGRESS, params: { progressToken, progress, total } };
}
