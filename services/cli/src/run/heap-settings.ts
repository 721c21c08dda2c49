import { setFlagsFromString } from "node:v8";

/** Call this once the code is loaded, since Node's own modules compile more slowly after a flag has changed. */
export function tuneHeapForCalls(): void {
  // V8 would let the heap grow to four times what is live before it collects, and a busy service keeps that memory.
  setFlagsFromString("--heap-growing-percent=50");
  // The objects of calls in flight survive a collection, so V8 would start making them in the old generation.
  setFlagsFromString("--no-allocation-site-pretenuring");
}
