import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs, messageOf, objectOf, settlesWithin } from "@toolyard/base";
import { baseUrlOf, ConfigError, type Env, keyOf, maskSecrets, type WebhookSettings } from "@toolyard/config";
import { httpFetch, networkReasonOf, parseRetryAfter } from "@toolyard/http-client";
import type { Logger } from "@toolyard/telemetry";
import { type Approval, linkTo, summaryOf } from "./approval.ts";
import { slackMessage } from "./slack-message.ts";

const TRIES = 5;
const TRY_MS = 10_000;
/** An approval does not wait for long, so a later delivery would be of no use. */
const MAX_RETRY_AFTER_SECONDS = 300;
const MAX_UNDELIVERED = 500;
const FINAL_DELIVERIES_MS = 2000;
const KEY_PREFIX = "whsec_";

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
  function target(): { url: string; key?: Buffer } {
    const url = keyOf(settings.url, "approvals.webhook.url", env) ?? "";
    baseUrlOf(url, "approvals.webhook.url");
    if (settings.secret === undefined) return { url };
    const secret = keyOf(settings.secret, "approvals.webhook.secret", env) ?? "";
    const key = secret.startsWith(KEY_PREFIX)
      ? Buffer.from(secret.slice(KEY_PREFIX.length), "base64")
      : Buffer.from(secret);
    if (key.length === 0) throw new ConfigError("approvals.webhook.secret is empty");
    return { url, key };
  }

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
    const { url, key } = target();
    const id = `${approval.id}_${approval.status}`;
    const link = linkTo(approval, baseUrl?.());
    const event = settings.format === "slack" ? slackMessage(approval, link) : eventOf(approval, link);
    for (let tries = 1; ; tries++) {
      const problem = await post(url, key, id, JSON.stringify(event));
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

/** Resolves with what went wrong, in words that leave out the URL, which may be a secret. */
async function post(
  url: string,
  key: Buffer | undefined,
  id: string,
  body: string,
): Promise<{ reason: string; retryAfter?: number } | undefined> {
  const seconds = Math.floor(Date.now() / 1000);
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(seconds),
    ...(key && {
      "webhook-signature": `v1,${createHmac("sha256", key).update(`${id}.${seconds}.${body}`).digest("base64")}`,
    }),
  };
  try {
    const reply = await httpFetch(url, {
      method: "POST",
      headers,
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TRY_MS),
    });
    await reply.body?.cancel();
    const retryAfter = parseRetryAfter(reply.headers.get("retry-after"));
    return reply.ok ? undefined : { reason: `it answered HTTP ${reply.status}`, retryAfter };
  } catch (error) {
    if (objectOf(error).name === "TimeoutError")
      return { reason: `it did not answer within ${TRY_MS / 1000} s` };
    return {
      reason: `it did not answer (${maskSecrets(networkReasonOf(error), [url, new URL(url).hostname])})`,
    };
  }
}
