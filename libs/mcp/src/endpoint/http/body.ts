import type { Readable } from "node:stream";
import { type Allocation, Failure, type JsonShape, parseJsonBytes, sizeOf } from "@toolyard/base";

export const MAX_BODY_BYTES = 16 * 1024 * 1024;

/** Reads and parses a request's body, which counts against its sender's memory. A declared length counts at once. */
export async function readJsonBody(
  source: Readable,
  declaredLength: string | undefined,
  memory: Allocation,
  shape: JsonShape,
): Promise<unknown> {
  let counted = 0;
  function count(size: number): void {
    if (size > counted) memory.reserve(size - counted);
    counted = Math.max(size, counted);
  }
  function admit(size: number): void {
    if (size > MAX_BODY_BYTES)
      throw new Failure("too_large", "The request's body is over the limit of 16 MiB.");
    count(size);
  }
  admit(Number(declaredLength ?? 0));
  const bytes = await readAll(source, admit);
  // The body waits for its turn to be parsed even if its sender leaves.
  memory.retain();
  let body: unknown;
  try {
    body = await parseJsonBytes(bytes, shape);
  } finally {
    memory.release();
  }
  // Many small values take more memory than their text did.
  count(sizeOf(body));
  return body;
}

/** After `admit` has thrown, the rest is read and dropped, so that the client gets to read the refusal. */
function readAll(source: Readable, admit: (size: number) => void): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    function onData(chunk: Buffer): void {
      size += chunk.length;
      chunks.push(chunk);
      try {
        admit(size);
      } catch (error) {
        source.off("data", onData);
        chunks.length = 0;
        reject(error);
      }
    }
    source.on("data", onData);
    source.on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    source.on("error", () => reject(new Failure("cancelled", "The client left.")));
  });
}
