import { settlesWithin } from "@toolyard/base";

const SEND_TIMEOUT_MS = 10_000;
const CLOSE_TIMEOUT_MS = 2000;
/** Bounds the responses to a server that keeps sending requests and never reads the answers. */
const MAX_IN_FLIGHT = 1024;

/** The notifications and responses on their way to an HTTP server. No call's deadline bounds these. */
export class Outbox {
  readonly #inFlight = new Set<Promise<void>>();

  async send(post: (signal: AbortSignal) => Promise<void>): Promise<void> {
    if (this.#inFlight.size >= MAX_IN_FLIGHT) return;
    const sending = post(AbortSignal.timeout(SEND_TIMEOUT_MS));
    this.#inFlight.add(sending);
    await sending.finally(() => this.#inFlight.delete(sending));
  }

  /** A cancellation must reach the server before its session ends. */
  async flush(): Promise<void> {
    await settlesWithin(Promise.allSettled(this.#inFlight), CLOSE_TIMEOUT_MS);
  }
}
