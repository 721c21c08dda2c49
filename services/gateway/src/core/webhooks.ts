import { createHmac } from "node:crypto";
import { baseUrlOf, ConfigError, type Env, keyOf, maskSecrets } from "@toolyard/config";
import { httpFetch, networkReasonOf } from "@toolyard/http-client";

const KEY_PREFIX = "whsec_";

export interface WebhookTarget {
  url: string;
  key?: Buffer;
}

/** Fills in the variables of the webhook in that section of the settings. Throws a `ConfigError` if one is missing. */
export function webhookTarget(
  written: { url: string; secret?: string },
  section: string,
  env: Env,
): WebhookTarget {
  const url = keyOf(written.url, `${section}.url`, env) ?? "";
  baseUrlOf(url, `${section}.url`);
  if (written.secret === undefined) return { url };
  const secret = keyOf(written.secret, `${section}.secret`, env) ?? "";
  const key = secret.startsWith(KEY_PREFIX)
    ? Buffer.from(secret.slice(KEY_PREFIX.length), "base64")
    : Buffer.from(secret);
  if (key.length === 0) throw new ConfigError(`${section}.secret is empty`);
  return { url, key };
}

/** Posts JSON, signed as Standard Webhooks prescribes. A redirect is not followed. */
export function postSigned(
  { url, key }: WebhookTarget,
  id: string,
  body: Buffer<ArrayBuffer>,
  signal: AbortSignal,
): Promise<Response> {
  const seconds = Math.floor(Date.now() / 1000);
  const signature =
    key && createHmac("sha256", key).update(`${id}.${seconds}.`).update(body).digest("base64");
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(seconds),
    ...(signature && { "webhook-signature": `v1,${signature}` }),
  };
  return httpFetch(url, { method: "POST", headers, body, redirect: "manual", signal });
}

/** Words a network error without the URL, which may be a secret. */
export function unreachableReason({ url }: WebhookTarget, error: unknown): string {
  return `it did not answer (${maskSecrets(networkReasonOf(error), [url, new URL(url).hostname])})`;
}
