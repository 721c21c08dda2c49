import { packJson, readThrottle, sumOf, textBetween, unpackJson } from "@toolyard/base";
import type { RpcBus, RpcEndpoint } from "./rpc-bus.ts";
import type { Attachment } from "./rpc-frames.ts";

// A value with raw JSON in it stays with its sender, from whom the receiver fetches it in pieces. So it takes
// no room in the store, and other messages pass between its pieces.

/** With JSON's escapes, a piece still fits in a message that needs no key in the store. */
const PIECE_BYTES = 31 * 1024;
const PIECES_AT_ONCE = 4;

/** Serves the value's pieces until `close`. */
export function offerAttachment(
  rpc: RpcBus,
  value: unknown,
): Pick<RpcEndpoint, "close"> & { attachment: Attachment } {
  const { bytes, ...packed } = packJson(value);
  const { address, close } = rpc.serve<number>(async (start) =>
    textBetween(bytes, start, start + PIECE_BYTES),
  );
  return { attachment: { ...packed, address }, close };
}

export async function fetchAttachment(
  rpc: RpcBus,
  attachment: Attachment,
  signal: AbortSignal,
): Promise<unknown> {
  const size = sumOf(attachment.sizes);
  const throttle = readThrottle.open(attachment.address.split(".")[0] ?? "");
  try {
    await throttle.add(size);
    const bytes = Buffer.alloc(size, " ");
    for (let [asked, written] = [0, 0]; asked < size; ) {
      const pieces: Array<Promise<string>> = [];
      for (; asked < size && pieces.length < PIECES_AT_ONCE; asked += PIECE_BYTES)
        pieces.push(rpc.request(attachment.address, asked, { signal }));
      for (const piece of await Promise.all(pieces)) written += bytes.write(piece, written);
    }
    return await unpackJson(attachment, bytes);
  } finally {
    throttle.end();
  }
}
