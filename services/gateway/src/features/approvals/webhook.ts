import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs, messageOf, objectOf, settlesWithin } from "@toolyard/base";
import type { Env, WebhookSettings } from "@toolyard/config";
import { parseRetryAfter } from "@toolyard/http-client";
import type { Logger } from "@toolyard/telemetry";
import { postSigned, unreachableReason, type WebhookTarget, webhookTarget } from "../../core/webhooks.ts";
import { type Approval, linkTo, summaryOf } from "./approval.ts";
import { slackMessage } from "./slack-message.ts";

const TRIES = 5;
const TRY_MS = 10_000;
/** An approval does not wait for long, so a later delivery would be of no use. */
const MAX_RETRY_AFTER_SECONDS = 300;
const MAX_UNDELIVERED = 500;
const FINAL_DELIVERIES_MS = 2000;

export type Webhook = ReturnType<typeof createWebhook>;

/** Posts each approval's events, signed as Standard Webhooks prescribes. No call waits for it. */
export function createWebhook(
  settings: WebhookSettings,
  env: Env,
  log: Logger,
  baseUrl?: () => string | undefined,
) {
  const undelivered = new Set<Promise<void>>();

  /** Throws a `ConfigError` if a variable is missing. */
  const target = (): WebhookTarget => webhookTarget(settings, "approvals.webhook", env);

  function send(approval: Approval): void {
    const delivery = deliver(approval)
      .catch((error) => log.warn({ approval: approval.id }, `the webhook was not told: ${messageOf(error)}`))
      .finally(() => undelivered.delete(delivery));
    undelivered.add(delivery);
  }

  async function close(): Promise<void> {
    await settlesWithin(Promise.all(undelivered), FINAL_DELIVERIES_MS);
  }

  async function deliver(approval: Approval): Promise<void> {
    if (undelivered.size >= MAX_UNDELIVERED) throw new Error(`${MAX_UNDELIVERED} events are waiting`);
    const to = target();
    const id = `${approval.id}_${approval.status}`;
    const link = linkTo(approval, baseUrl?.());
    const event = settings.format === "slack" ? slackMessage(approval, link) : eventOf(approval, link);
    for (let tries = 1; ; tries++) {
      const problem = await post(to, id, JSON.stringify(event));
      if (!problem) return;
      if (tries === TRIES) throw new Error(`${problem.reason}, at the last of ${TRIES} tries`);
      await sleep(backoffMs(tries, Math.min(problem.retryAfter ?? 0, MAX_RETRY_AFTER_SECONDS)), undefined, {
        ref: false,
      });
    }
  }

  return { target, send, close };
}

function eventOf(approval: Approval, url: string | undefined): object {
  const data = { ...summaryOf(approval), url };
  return { type: `approval.${approval.status}`, timestamp: new Date().toISOString(), data };
}

/** Resolves with what went wrong, if anything did. */
async function post(
  target: WebhookTarget,
  id: string,
  body: string,
): Promise<{ reason: string; retryAfter?: number } | undefined> {
  try {
    const reply = await postSigned(target, id, Buffer.from(body), AbortSignal.timeout(TRY_MS));
    await reply.body?.cancel();
    const retryAfter = parseRetryAfter(reply.headers.get("retry-after"));
    return reply.ok ? undefined : { reason: `it answered HTTP ${reply.status}`, retryAfter };
  } catch (error) {
    if (objectOf(error).name === "TimeoutError")
      return { reason: `it did not answer within ${TRY_MS / 1000} s` };
    return { reason: unreachableReason(target, error) };
  }
}
