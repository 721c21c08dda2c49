import { setTimeout as sleep } from "node:timers/promises";
import { Failure, type JsonObject, packError, storedJson, unlessAborted } from "@toolyard/base";
import { jobTimeout, type Link, type Outcome, outcomeKey, type Work } from "@toolyard/dispatch";
import type { CallerChannel, Notification } from "@toolyard/mcp";
import type { RpcContext } from "@toolyard/store";

/** Only the latest progress matters, so followers hear of it no more often than this. */
const PROGRESS_MS = 100;
const RETRY_MS = 250;

interface Detached {
  controller: AbortController;
  over: Promise<void>;
  progress?: Notification;
  isWanted: boolean;
}

/** Calls that belong to no gateway. Each leaves its outcome in the store, and any gateway can follow it. */
export class DetachedCalls {
  readonly #link: Link;
  readonly #calls = new Map<string, Detached>();

  constructor(link: Link) {
    this.#link = link;
  }

  /** Resolves when the outcome is stored. Until then the call keeps its place, which bounds those that wait. */
  start(
    desk: string,
    { timeoutMs, keepMs }: Work & { type: "detach" },
    controller: AbortController,
    call: (line: CallerChannel) => Promise<JsonObject>,
  ): Promise<void> {
    const detached: Detached = { controller, over: Promise.resolve(), isWanted: true };
    const deadline = setTimeout(() => controller.abort(jobTimeout(timeoutMs)), timeoutMs);
    const outcome = call({
      signal: controller.signal,
      notify(notification) {
        if (notification.method === "notifications/progress") detached.progress = notification;
      },
      ask: () => Promise.reject(new Failure("invalid", "A job cannot answer a server's questions.")),
    }).then(
      (result) => ({ result }),
      (error) => ({ error: packError(error) }),
    );
    detached.over = outcome.then(async (ending) => {
      clearTimeout(deadline);
      await this.#keep(desk, detached, { ...ending, progress: detached.progress }, keepMs);
      this.#calls.delete(desk);
    });
    this.#calls.set(desk, detached);
    return detached.over;
  }

  /** Emits the progress at once, which shows that the call is here, and then as it changes. */
  async follow(desk: string, { signal, emit }: RpcContext): Promise<void> {
    const detached = this.#calls.get(desk);
    if (!detached) return;
    let told = detached.progress;
    emit(told);
    const telling = setInterval(() => {
      if (detached.progress !== told) emit(detached.progress);
      told = detached.progress;
    }, PROGRESS_MS);
    await unlessAborted(detached.over, signal).finally(() => clearInterval(telling));
  }

  async halt(desk: string): Promise<void> {
    const detached = this.#calls.get(desk);
    if (!detached) return;
    detached.isWanted = false;
    detached.controller.abort(new Failure("cancelled", "The job was cancelled."));
    await detached.over;
  }

  async #keep(desk: string, detached: Detached, outcome: Outcome, keepMs: number): Promise<void> {
    const { store, sealer } = this.#link;
    const key = outcomeKey(desk);
    const sealed = sealer.seal(storedJson.stringify(outcome), key);
    const giveUpAt = Date.now() + keepMs;
    while (detached.isWanted && Date.now() < giveUpAt) {
      try {
        return await store.set(key, sealed, keepMs);
      } catch {
        await sleep(RETRY_MS);
      }
    }
  }
}
