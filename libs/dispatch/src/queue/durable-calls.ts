import { setTimeout as sleep } from "node:timers/promises";
import { Failure, type JsonObject, onAbort, storedJson, unlessAborted, unpackError } from "@toolyard/base";
import { EndpointGone, StoreError } from "@toolyard/store";
import type { Subscriber } from "@toolyard/upstream";
import { NotRun } from "../dispatcher.ts";
import type { Link } from "./link.ts";
import {
  AnyNotification,
  AnyObject,
  type Claim,
  type Outcome,
  outcomeKey,
  type WorkerCommand,
} from "./wire.ts";

/** A worker that cannot be reached for this long, while Redis can, is gone. */
const ABSENCE_MS = 5000;
const RETRY_MS = 250;

export function placeOf({ worker, desk }: Claim): string {
  return `${worker} ${desk}`;
}

/** Follows a durable call through outages, until its worker has stored the outcome or is gone. */
export async function rejoin(link: Link, place: string, { signal, notify }: Subscriber): Promise<JsonObject> {
  const [, desk = ""] = place.split(" ");
  /** Since when the worker has been silent while Redis was not. */
  let absentSince: number | undefined;
  function onEvent(progress: unknown): void {
    absentSince = undefined;
    if (progress) notify(AnyNotification.parse(progress));
  }

  for (;;) {
    const state = await follow(link, place, signal, onEvent);
    if (state === "not_started") throw new NotRun("The worker never got the call.");
    try {
      const outcome = await readOutcome(link, desk);
      if (outcome) {
        onEvent(outcome.progress);
        if ("error" in outcome) throw unpackError(outcome.error);
        return AnyObject.parse(outcome.result);
      }
      absentSince ??= Date.now();
      if (state === "over" || Date.now() - absentSince > ABSENCE_MS) throw lost();
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      absentSince = undefined;
    }
    await unlessAborted(sleep(RETRY_MS), signal);
  }
}

/** Rejects while Redis cannot be reached. */
export async function discard({ board, store }: Link, place: string): Promise<void> {
  const [worker = "", desk = ""] = place.split(" ");
  const giveUpAt = Date.now() + ABSENCE_MS;
  for (;;) {
    const isHalted = await board.request(worker, { type: "halt", desk } satisfies WorkerCommand).then(
      () => true,
      () => false,
    );
    const hasEnded = isHalted || (await store.touch(outcomeKey(desk), ABSENCE_MS));
    if (hasEnded || Date.now() > giveUpAt) return store.delete(outcomeKey(desk));
    await sleep(RETRY_MS);
  }
}

/** Resolves with what the worker says of the call, or with nothing if it cannot be reached. */
async function follow(
  { board }: Link,
  place: string,
  signal: AbortSignal,
  hear: (progress: unknown) => void,
): Promise<unknown> {
  const [worker = "", desk = ""] = place.split(" ");
  const following = new AbortController();
  const silence = setTimeout(() => following.abort(new EndpointGone(true)), ABSENCE_MS);
  const forget = onAbort(signal, () => following.abort(signal.reason));
  function onEvent(progress: unknown): void {
    clearTimeout(silence);
    hear(progress);
  }
  try {
    return await board.request(worker, { type: "follow", desk } satisfies WorkerCommand, {
      signal: following.signal,
      onEvent,
    });
  } catch (error) {
    if (error instanceof EndpointGone) return undefined;
    throw error;
  } finally {
    clearTimeout(silence);
    forget();
  }
}

async function readOutcome({ store, sealer }: Link, desk: string): Promise<Outcome | undefined> {
  const sealed = await store.get(outcomeKey(desk));
  const text = sealed && sealer.open(sealed, outcomeKey(desk));
  return text ? storedJson.parse(text) : undefined;
}

function lost(): Failure {
  return new Failure(
    "interrupted",
    "The worker that ran it was lost. Its outcome is unknown, and it was not run again.",
  );
}
