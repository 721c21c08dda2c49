import { setTimeout as sleep } from "node:timers/promises";
import { deferred, settlesWithin } from "@toolyard/base";
import { isStillSealing, WORK_PREFIX, workerSealerOf } from "@toolyard/dispatch";
import {
  findProof,
  forgetKey,
  recordKey,
  reportTo,
  rotateKey,
  type Sealer,
  type Store,
  withFallbacks,
} from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";

/** A small store is resealed before the gateway serves, and a large one while it serves. */
const START_UP_MS = 2000;
const CHECK_MS = 1000;

interface KeyRotationOptions {
  store: Store;
  previous: Sealer;
  current: Sealer;
  /** Only Redis mode has these, and other processes that may still seal with the previous key. */
  workerKeys?: { previous: string; current: string };
  log: Logger;
}

/**
 * Reseals the store once no process seals with the previous key, and again if such a process comes back.
 * Resolves with the function that stops it.
 */
export async function startKeyRotation(options: KeyRotationOptions): Promise<() => Promise<void>> {
  const { store, previous, current, workerKeys, log } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  const firstTry = deferred();
  let isComplete = false;

  async function isPreviousInUse(): Promise<boolean> {
    return workerKeys !== undefined && isStillSealing(store, workerKeys.previous, workerKeys.current);
  }

  async function reseal(): Promise<void> {
    await rotateKey(store, previous, current, { signal });
    if (!workerKeys) return;
    const scope = { prefix: WORK_PREFIX, signal };
    await rotateKey(store, workerSealerOf(workerKeys.previous), workerSealerOf(workerKeys.current), scope);
  }

  async function advance(): Promise<void> {
    const proof = await findProof(store, previous);
    if (await isPreviousInUse()) {
      isComplete = false;
      // The process was cut off from Redis when the others finished.
      if (proof === undefined) await recordKey(store, previous, withFallbacks(current, [previous]));
      return;
    }
    if (isComplete && proof === undefined) return;
    // A failover in the middle could bring back values under the previous key.
    await store.durably(reseal);
    if (await isPreviousInUse()) return;
    if (proof !== undefined) await forgetKey(store, proof);
    isComplete = (await findProof(store, previous)) === undefined;
    if (isComplete) log.info("The key rotation is complete. TOOLYARD_SECRET_KEY_PREVIOUS can be removed.");
  }

  async function run(): Promise<void> {
    while (!signal.aborted) {
      await advance().catch((error) => signal.aborted || reportTo(log)(error));
      firstTry.resolve();
      await sleep(CHECK_MS, undefined, { signal }).catch(() => {});
    }
  }

  const running = run();
  await settlesWithin(firstTry.promise, START_UP_MS);
  return () => {
    stopping.abort();
    return running;
  };
}
