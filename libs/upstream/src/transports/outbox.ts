import { settlesWithin } from "@toolyard/base";

const SEND_MS = 10_000;
const GOODBYE_MS = 2000;
/** A server can ask without pause, and then not take the answers. */
const MAX_UNDER_WAY = 1024;

/** The notifications and responses on their way to an HTTP server. No call's deadline bounds these. */
export class Outbox {
  readonly #underWay = new Set<Promise<void>>();

  async send(post: (signal: AbortSignal) => Promise<void>): Promise<void> {
    if (this.#underWay.size >= MAX_UNDER_WAY) return;
    const sending = post(AbortSignal.timeout(SEND_MS));
    this.#underWay.add(sending);
    await sending.finally(() => this.#underWay.delete(sending));
  }

  /** A cancellation must reach the server before its session ends. */
  async delivered(): Promise<void> {
    await settlesWithin(Promise.allSettled(this.#underWay), GOODBYE_MS);
  }
}
