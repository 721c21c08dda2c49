import { setFlagsFromString } from "node:v8";

/**
 * V8 lets the heap grow to four times what is live before it collects, and a busy service would keep that memory.
 * Call this once the code is loaded, since Node's own modules compile more slowly after a flag has changed.
 */
export function limitHeapGrowth(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
