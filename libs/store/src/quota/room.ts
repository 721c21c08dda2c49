import { Failure, mebibytes } from "@toolyard/base";
import type { Store } from "../store.ts";

/** How full the store may be for each kind of write. What is left above each is kept for those that follow. */
export const MAX_FULLNESS = {
  newWork: 0.7,
  results: 0.8,
  unlimitedCalls: 0.85,
  calls: 0.95,
} as const;

export type WriteKind = keyof typeof MAX_FULLNESS;

export async function requireRoom(store: Store, kind: WriteKind, bytes = 0): Promise<void> {
  const { usedBytes, limitBytes } = await store.space();
  if (usedBytes + bytes <= limitBytes * MAX_FULLNESS[kind]) return;
  throw new Failure(
    "overloaded",
    `This would take the store past its limit of ${MAX_FULLNESS[kind] * 100}% of ${mebibytes(limitBytes)}. An admin can delete jobs, or give the store more room.`,
  );
}

/** Turns a refusal to store a job's result into that job's failure. */
export function asDroppedResult(error: Failure): Failure {
  return new Failure("result_dropped", `The job ran, but its result was not kept. ${error.message}`);
}
