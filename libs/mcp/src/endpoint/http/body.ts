import type { IncomingMessage } from "node:http";
import { Failure } from "@toolyard/base";

export const MAX_BODY_BYTES = 16 * 1024 * 1024;

export function bodyTooLarge(): Failure {
  return new Failure("too_large", "The request's body is over the limit of 16 MiB.");
}

export function readBody(incoming: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    if (Number(incoming.headers["content-length"]) > MAX_BODY_BYTES) return reject(bodyTooLarge());
    const chunks: Buffer[] = [];
    let size = 0;
    incoming.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) chunks.push(chunk);
      else reject(bodyTooLarge());
    });
    incoming.on("end", () => resolve(Buffer.concat(chunks).toString()));
    incoming.on("error", () => reject(new Failure("cancelled", "The client left.")));
  });
}
