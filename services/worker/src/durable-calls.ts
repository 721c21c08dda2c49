import { setTimeout as sleep } from "node:timers/promises";
import { Failure, type JsonObject, MIB, packError, sizeOf, unlessAborted } from "@toolyard/base";
import {
  appendMessage,
  jobTimeout,
  OUTPUT_PARAM,
  outcomeKey,
  type StoredOutcome,
  type WorkerBus,
  type WorkRequest,
} from "@toolyard/dispatch";
import type { CallerChannel, Notification } from "@toolyard/mcp";
import { asDroppedResult, type RpcContext, requireRoom } from "@toolyard/store";

/** The latest progress holds all the output, so it is sent to followers at most this often. */
const PROGRESS_MS = 100;
const RETRY_MS = 250;
/** An outcome of this size is stored however full the store is, so that every job can end. */
const SMALL_OUTCOME_BYTES = 4096;

interface DurableCall {
  controller: AbortController;
  done: Promise<void>;
  progress?: Notification;
  isWanted: boolean;
}

/** Calls that outlive their gateway. Each stores its outcome, and any gateway can follow it. */
export class DurableCalls {
  readonly #bus: WorkerBus;
  readonly #calls = new Map<string, DurableCall>();

  constructor(bus: WorkerBus) {
    this.#bus = bus;
  }

  /** Resolves when the outcome is stored. The call holds its slot until then, so few outcomes can wait. */
  start(
    address: string,
    { timeoutMs, keepMs }: WorkRequest & { type: "detach" },
    controller: AbortController,
    call: (caller: CallerChannel) => Promise<JsonObject>,
  ): Promise<void> {
    const durable: DurableCall = { controller, done: Promise.resolve(), isWanted: true };
    const deadline = setTimeout(() => controller.abort(jobTimeout(timeoutMs)), timeoutMs);
    let output = "";
    const outcome = call({
      signal: controller.signal,
      notify({ method, params }) {
        if (method !== "notifications/progress") return;
        output = appendMessage(output, params?.message);
        durable.progress = { method, params: { ...params, [OUTPUT_PARAM]: output } };
      },
      ask: () => Promise.reject(new Failure("invalid", "A job cannot answer a server's questions.")),
    }).then(
      (result) => ({ result }),
      (error) => ({ error: packError(error) }),
    );
    durable.done = outcome.then(async (ended) => {
      clearTimeout(deadline);
      await this.#storeOutcome(address, durable, { ...ended, progress: durable.progress }, keepMs);
      this.#calls.delete(address);
    });
    this.#calls.set(address, durable);
    return durable.done;
  }

  /** Emits the progress at once, which shows that the call is here, and then as it changes. */
  async follow(address: string, { signal, emit }: RpcContext): Promise<void> {
    const durable = this.#calls.get(address);
    if (!durable) return;
    let sent = durable.progress;
    emit(sent);
    const timer = setInterval(() => {
      if (durable.progress !== sent) emit(durable.progress);
      sent = durable.progress;
    }, PROGRESS_MS);
    await unlessAborted(durable.done, signal).finally(() => clearInterval(timer));
  }

  async cancel(address: string): Promise<void> {
    const durable = this.#calls.get(address);
    if (!durable) return;
    durable.isWanted = false;
    durable.controller.abort(new Failure("cancelled", "The job was cancelled."));
    await durable.done;
  }

  async #storeOutcome(
    address: string,
    durable: DurableCall,
    outcome: StoredOutcome,
    keepMs: number,
  ): Promise<void> {
    const { store, blobs } = this.#bus;
    // No quota applies until a gateway collects the outcome, so large ones must leave room for other people's.
    const kind = sizeOf(outcome) > MIB ? "newWork" : "results";
    const checkRoom = async (bytes: number): Promise<void> => {
      if (bytes > SMALL_OUTCOME_BYTES) await requireRoom(store, kind, bytes);
    };
    const giveUpAt = Date.now() + keepMs;
    for (let stored = outcome; durable.isWanted && Date.now() < giveUpAt; ) {
      try {
        return await blobs.write(outcomeKey(address), stored, keepMs, checkRoom);
      } catch (error) {
        if (!(error instanceof Failure)) await sleep(RETRY_MS);
        // There may be room for the outcome without the output.
        else if (stored.progress) stored = { ...stored, progress: undefined };
        else stored = { error: packError(asDroppedResult(error)) };
      }
    }
  }
}
