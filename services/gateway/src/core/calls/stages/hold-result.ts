import { sizeOf } from "@toolyard/base";
import { afterwards, type Stage } from "../stage.ts";

/** A result of this size is always delivered. The allowance for its request covers it. */
const SMALL_RESULT_BYTES = 16 * 1024;

/** Counts a result against its caller's share of memory until they have read it, or drops it if there is no room. */
export const holdResult: Stage = (call, next) =>
  afterwards(next(call), (outcome) => {
    const size = outcome.type === "result" ? sizeOf(outcome.result) : 0;
    if (size > SMALL_RESULT_BYTES) call.caller.memory?.keepResult(size);
    return outcome;
  });
