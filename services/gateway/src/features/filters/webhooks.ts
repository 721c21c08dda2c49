import { randomUUID } from "node:crypto";
import {
  holdsObject,
  isObject,
  type JsonObject,
  jsonBytes,
  MIB,
  mebibytes,
  messageOf,
  onAbort,
  parseJsonBytes,
} from "@toolyard/base";
import type { Env, FilterWebhookSettings } from "@toolyard/config";
import { RESPONSE_SHAPE } from "@toolyard/mcp";
import { z } from "zod";
import { postSigned, unreachableReason, type WebhookTarget, webhookTarget } from "../../core/webhooks.ts";
import { FilterError } from "./filter-error.ts";

const MAX_REQUEST_BYTES = 16 * MIB;
/** An answer may have this much more than twice the request. */
const ANSWER_ALLOWANCE = MIB;
const ANSWER_SHAPE = Object.assign({ arguments: "raw" as const }, RESPONSE_SHAPE);

const Answer = z.discriminatedUnion("action", [
  // These are strict, so that a rewrite which was sent with the wrong action does not pass the original on.
  z.strictObject({ action: z.literal("allow"), reason: z.string().optional() }),
  z.object({ action: z.literal("deny"), reason: z.string().optional() }),
  z.object({
    action: z.literal("rewrite"),
    arguments: z.custom(holdsObject).optional(),
    result: z.custom<JsonObject>(isObject).optional(),
    error: z.looseObject({ code: z.int(), message: z.string() }).optional(),
  }),
]);

export type Answer = z.infer<typeof Answer>;

/** The webhook filters in the settings. */
export class FilterWebhooks {
  readonly #settings: Map<string, FilterWebhookSettings>;
  readonly #env: Env;

  constructor(settings: Map<string, FilterWebhookSettings>, env: Env) {
    this.#settings = settings;
    this.#env = env;
  }

  /**
   * Those of the names that are asked about calls or about results, in the order of the settings. A stored profile
   * can name a webhook that has left the settings. That one comes first, and fails.
   */
  select(names: Set<string>, subject: "calls" | "results"): string[] {
    const unknown = [...names].filter((name) => !this.#settings.has(name));
    const known = [...this.#settings].filter(
      ([name, { inspects }]) => names.has(name) && inspects.includes(subject),
    );
    return [...unknown, ...known.map(([name]) => name)];
  }

  /** Asks once. Anything but a clear answer in time is a `FilterError`. */
  async ask(name: string, event: JsonObject, signal: AbortSignal): Promise<Answer> {
    const settings = this.#settings.get(name);
    if (!settings) throw webhookFailed(name, "it is not in filter_webhooks in config.yaml");
    const body = jsonBytes(event);
    if (body.length > MAX_REQUEST_BYTES)
      throw new FilterError("too_large", `a webhook filter is sent at most ${mebibytes(MAX_REQUEST_BYTES)}`);
    const bytes = await post(name, this.#target(name, settings), body, settings.timeout, signal);
    const answer = Answer.safeParse(await parseJsonBytes(bytes, ANSWER_SHAPE).catch(() => undefined));
    if (answer.success) return answer.data;
    throw webhookFailed(name, "its answer is not a valid allow, deny or rewrite in JSON");
  }

  #target(name: string, settings: FilterWebhookSettings): WebhookTarget {
    try {
      return webhookTarget(settings, `filter_webhooks.${name}`, this.#env);
    } catch (error) {
      throw webhookFailed(name, messageOf(error));
    }
  }
}

export function webhookFailed(name: string, reason: string): FilterError {
  return new FilterError("unavailable", `the filter "${name}" failed: ${reason}`);
}

/** The deadline covers the answer's body too. */
async function post(
  name: string,
  target: WebhookTarget,
  body: Buffer<ArrayBuffer>,
  seconds: number,
  signal: AbortSignal,
): Promise<Buffer> {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), seconds * 1000);
  const forget = onAbort(signal, () => request.abort());
  try {
    const reply = await postSigned(target, `msg_${randomUUID()}`, body, request.signal);
    if (!reply.ok) throw webhookFailed(name, `it answered HTTP ${reply.status}`);
    const maxBytes = 2 * body.length + ANSWER_ALLOWANCE;
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of reply.body ?? []) {
      size += chunk.length;
      if (size > maxBytes) throw webhookFailed(name, `its answer is over the limit of ${maxBytes} bytes`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof FilterError) throw error;
    const isLate = request.signal.aborted;
    throw webhookFailed(
      name,
      isLate ? `it did not answer within ${seconds} s` : unreachableReason(target, error),
    );
  } finally {
    clearTimeout(timer);
    forget();
    // This closes the connection of an answer that was not read to its end.
    request.abort();
  }
}
