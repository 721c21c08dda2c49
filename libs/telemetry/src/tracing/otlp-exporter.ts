import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type ExportResult, ExportResultCode, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan, SpanExporter } from "@opentelemetry/sdk-trace-base";
import { backoffMs } from "@toolyard/base";
import { HttpAgent, networkReasonOf, parseRetryAfter } from "@toolyard/http-client";
import type { ExportSettings } from "./export-settings.ts";

/** The statuses after which OTLP lets a client send the same batch again. */
const RETRYABLE = [429, 502, 503, 504];
const MAX_REPLY_BYTES = 64 * 1024;
const ENCODINGS = {
  "http/protobuf": { serializer: ProtobufTraceSerializer, type: "application/x-protobuf" },
  "http/json": { serializer: JsonTraceSerializer, type: "application/json" },
};

interface Refusal {
  reason: string;
  isRetryable: boolean;
  retryAfterSeconds?: number;
}

/** Posts batches of spans to a collector. OpenTelemetry's own exporters would ignore the proxy variables. */
export class OtlpExporter implements SpanExporter {
  readonly #settings: ExportSettings;
  readonly #headers: Record<string, string>;
  readonly #agent = new HttpAgent({ maxResponseBytes: MAX_REPLY_BYTES });
  readonly #sending = new Set<Promise<void>>();

  constructor(settings: ExportSettings, userAgent: string) {
    const given = settings.headerLists.flatMap((list) => Object.entries(parseKeyPairsIntoRecord(list)));
    this.#settings = settings;
    this.#headers = {
      "user-agent": userAgent,
      ...Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), value])),
      "content-type": ENCODINGS[settings.protocol].type,
      ...(settings.isGzipped && { "content-encoding": "gzip" }),
    };
  }

  export(spans: ReadableSpan[], done: (result: ExportResult) => void): void {
    const sending: Promise<void> = this.#send(spans)
      .then(
        () => done({ code: ExportResultCode.SUCCESS }),
        (error) => done({ code: ExportResultCode.FAILED, error }),
      )
      .finally(() => this.#sending.delete(sending));
    this.#sending.add(sending);
  }

  async shutdown(): Promise<void> {
    await Promise.all(this.#sending);
    await this.#agent.destroy();
  }

  /** The timeout covers all the attempts at one batch. */
  async #send(spans: ReadableSpan[]): Promise<void> {
    const { protocol, isGzipped, timeoutMs } = this.#settings;
    const plain = ENCODINGS[protocol].serializer.serializeRequest(spans);
    if (!plain) return;
    const body = isGzipped ? await promisify(gzip)(plain) : plain;
    const signal = AbortSignal.timeout(timeoutMs);
    const giveUpAt = performance.now() + timeoutMs;
    for (let failures = 1; ; failures++) {
      const refusal = await this.#post(body, signal);
      if (!refusal) return;
      const waitMs = backoffMs(failures, refusal.retryAfterSeconds);
      if (!refusal.isRetryable || performance.now() + waitMs >= giveUpAt) throw new Error(refusal.reason);
      await sleep(waitMs, undefined, { ref: false });
    }
  }

  async #post(body: Uint8Array, signal: AbortSignal): Promise<Refusal | undefined> {
    try {
      const request = { method: "POST", headers: this.#headers, body, signal };
      const { statusCode, headers, body: reply } = await this.#agent.request(this.#settings.url, request);
      await reply.dump();
      if (statusCode < 300) return undefined;
      return {
        reason: `it answered HTTP ${statusCode}`,
        isRetryable: RETRYABLE.includes(statusCode),
        retryAfterSeconds: parseRetryAfter(headers["retry-after"]),
      };
    } catch (error) {
      return { reason: networkReasonOf(error), isRetryable: true };
    }
  }
}
