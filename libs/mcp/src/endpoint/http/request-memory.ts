import type { ServerResponse } from "node:http";
import { type Allocation, memoryBudget } from "@toolyard/base";

/** About what an open request takes, apart from its body and its reply. */
const REQUEST_BYTES = 16 * 1024;
/** A reply that leaves less than this unread is not worth counting. */
export const SMALL_REPLY_BYTES = 16 * 1024;
/** A client that reads nothing of a finished reply for this long is dropped. */
const STALLED_MS = 60_000;

/**
 * Counts a request against its sender's share of memory until its reply has been read, or refuses it.
 * A client is dropped if it leaves a reply unread for which there is no room.
 */
export function admitRequest(person: string, outgoing: ServerResponse | undefined): Allocation {
  const memory = memoryBudget.allocate(person);
  // A command that calls the gateway in its own process has no socket, and nobody to share with.
  if (!outgoing || outgoing.destroyed) {
    memory.release();
    return memory;
  }
  memory.reserve(REQUEST_BYTES);
  outgoing.on("close", () => memory.release());
  outgoing.on("prefinish", () => {
    const uncounted = outgoing.writableLength - memory.bytes;
    if (uncounted > SMALL_REPLY_BYTES && !memory.tryKeep(uncounted)) outgoing.destroy();
    else if (outgoing.writableLength > 0) outgoing.setTimeout(STALLED_MS, () => outgoing.destroy());
  });
  return memory;
}
