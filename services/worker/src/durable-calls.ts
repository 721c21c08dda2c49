import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Deferred,
  deferred,
  Failure,
  type JsonObject,
  MIB,
  packError,
  sizeOf,
  unlessAborted,
  unpackError,
} from "@toolyard/base";
import {
  appendMessage,
  jobTimeout,
  MAX_QUESTIONS_BYTES,
  OUTPUT_PARAM,
  outcomeKey,
  questionsTooLarge,
  ROUNDS_PARAM,
  type RoundReply,
  type StoredOutcome,
  type WorkerBus,
  type WorkRequest,
} from "@toolyard/dispatch";
import { type CallerChannel, type Notification, type QuestionBatch, SERVER_TASK_PARAM } from "@toolyard/mcp";
import { asDroppedResult, type RpcContext, requireRoom } from "@toolyard/store";

/** The latest progress holds all the output, so it is sent to followers at most this often. */
const PROGRESS_MS = 100;
const RETRY_MS = 250;
/** An outcome of this size is stored however full the store is, so that every job can end. */
const SMALL_OUTCOME_BYTES = 4096;

interface DurableCall {
  controller: AbortController;
  done: Promise<void>;
  /** The latest progress, with all the output and the open questions. */
  progress?: Notification;
  rounds: Map<string, { round: QuestionBatch; answers: Deferred<JsonObject> }>;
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
    const durable: DurableCall = { controller, done: Promise.resolve(), rounds: new Map(), isWanted: true };
    const deadline = setTimeout(() => controller.abort(jobTimeout(timeoutMs)), timeoutMs);
    let output = "";
    let isServerTask = false;
    const outcome = call({
      signal: controller.signal,
      notify({ method, params }) {
        if (method !== "notifications/progress") return;
        output = appendMessage(output, params?.message);
        isServerTask ||= params?.[SERVER_TASK_PARAM] === true;
        report(durable, { ...params, [OUTPUT_PARAM]: output, [SERVER_TASK_PARAM]: isServerTask });
      },
      ask: (round, withdrawn) => ask(durable, round, withdrawn),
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

  answer(address: string, round: string, reply: RoundReply): void {
    const { answers } = this.#calls.get(address)?.rounds.get(round) ?? {};
    if ("error" in reply) answers?.reject(unpackError(reply.error));
    else answers?.resolve(reply.answers);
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

/** The question waits here, so whichever gateway follows the call can ask it. */
async function ask(durable: DurableCall, round: QuestionBatch, withdrawn: AbortSignal): Promise<JsonObject> {
  if (sizeOf([round, durable.progress?.params?.[ROUNDS_PARAM]]) > MAX_QUESTIONS_BYTES)
    throw questionsTooLarge();
  const [id, answers] = [randomUUID(), deferred<JsonObject>()];
  durable.rounds.set(id, { round, answers });
  report(durable);
  try {
    return await unlessAborted(answers.promise, withdrawn);
  } finally {
    durable.rounds.delete(id);
    report(durable);
  }
}

function report(durable: DurableCall, params = durable.progress?.params): void {
  const rounds = Object.fromEntries([...durable.rounds].map(([id, { round }]) => [id, round]));
  durable.progress = { method: "notifications/progress", params: { ...params, [ROUNDS_PARAM]: rounds } };
}
