import { setTimeout as sleep } from "node:timers/promises";
import { Failure, type JsonObject, onAbort, unlessAborted, unpackError } from "@toolyard/base";
import type { CallerChannel, Notification } from "@toolyard/mcp";
import { EndpointGone, StoreError, WrongKey } from "@toolyard/store";
import type { Subscriber } from "@toolyard/upstream";
import { NotRun } from "../errors.ts";
import { outcomeKey } from "../protocol/channels.ts";
import {
  AnyNotification,
  AnyObject,
  ROUNDS_PARAM,
  Rounds,
  type StoredOutcome,
  type WorkerCommand,
} from "../protocol/messages.ts";
import type { WorkerBus } from "../protocol/worker-bus.ts";
import type { Reservation } from "../scheduling/reservation.ts";
import { DurableQuestions } from "./durable-questions.ts";

/** A worker that cannot be reached for this long, while Redis can, is gone. */
const WORKER_TIMEOUT_MS = 5000;
const RETRY_MS = 250;
const WORKER_LOST = "The worker that ran it was lost. Its outcome is unknown, and it was not run again.";

/** A durable call's handle, which jobs store, is the addresses of its worker and of its reservation. */
export function handleOf({ worker, desk }: Reservation): string {
  return `${worker} ${desk}`;
}

/** Follows a durable call through outages, until its worker has stored the outcome or is gone. */
export function rejoin(bus: WorkerBus, handle: string, follower: CallerChannel): Promise<JsonObject> {
  const [worker = "", desk = ""] = handle.split(" ");
  const questions = new DurableQuestions(follower, (round, reply) =>
    bus.rpc.request(worker, { type: "answer", desk, round, reply } satisfies WorkerCommand),
  );
  function notify({ method, params: { [ROUNDS_PARAM]: rounds, ...params } = {} }: Notification): void {
    follower.notify({ method, params });
    questions.update(Rounds.parse(rounds));
  }
  return awaitOutcome(bus, worker, desk, { signal: follower.signal, notify }).finally(() =>
    questions.update({}),
  );
}

async function awaitOutcome(
  bus: WorkerBus,
  worker: string,
  reservation: string,
  { signal, notify }: Subscriber,
): Promise<JsonObject> {
  /** Since when the worker has been silent while Redis was not. */
  let silentSince: number | undefined;
  function onProgress(progress: unknown): void {
    silentSince = undefined;
    if (progress) notify(AnyNotification.parse(progress));
  }

  /** Resolves with the call's final state, or with nothing if the worker cannot be reached. */
  async function follow(): Promise<unknown> {
    const following = new AbortController();
    const silence = setTimeout(() => following.abort(new EndpointGone(true)), WORKER_TIMEOUT_MS);
    const removeAbortListener = onAbort(signal, () => following.abort(signal.reason));
    function onEvent(progress: unknown): void {
      clearTimeout(silence);
      onProgress(progress);
    }
    try {
      const command: WorkerCommand = { type: "follow", desk: reservation };
      return await bus.rpc.request(worker, command, { signal: following.signal, onEvent });
    } catch (error) {
      if (error instanceof EndpointGone) return undefined;
      throw error;
    } finally {
      clearTimeout(silence);
      removeAbortListener();
    }
  }

  for (;;) {
    const state = await follow();
    if (state === "not_started") throw new NotRun("The worker never got the call.");
    try {
      const outcome = await bus.blobs.read<StoredOutcome>(outcomeKey(reservation));
      if (outcome) {
        onProgress(outcome.progress);
        if ("error" in outcome) throw unpackError(outcome.error);
        return AnyObject.parse(outcome.result);
      }
      silentSince ??= Date.now();
      if (state === "over" || Date.now() - silentSince > WORKER_TIMEOUT_MS)
        throw new Failure("interrupted", WORKER_LOST);
    } catch (error) {
      if (error instanceof WrongKey) throw new Failure("interrupted", WORKER_LOST);
      if (!(error instanceof StoreError)) throw error;
      silentSince = undefined;
    }
    await unlessAborted(sleep(RETRY_MS), signal);
  }
}

/** Stops a durable call and deletes its outcome. Rejects while Redis cannot be reached. */
export async function discard({ rpc, store, blobs }: WorkerBus, handle: string): Promise<void> {
  const [worker = "", reservation = ""] = handle.split(" ");
  const command: WorkerCommand = { type: "halt", desk: reservation };
  const giveUpAt = Date.now() + WORKER_TIMEOUT_MS;
  for (;;) {
    const isStopped = (await rpc.request(worker, command).catch(() => undefined)) !== undefined;
    const hasEnded = isStopped || (await store.touch(outcomeKey(reservation), WORKER_TIMEOUT_MS));
    if (hasEnded || Date.now() > giveUpAt) return blobs.delete(outcomeKey(reservation));
    await sleep(RETRY_MS);
  }
}
