import { createReadStream } from "node:fs";
import { Failure, messageOf } from "@toolyard/base";
import { HttpAgent, networkOf, networkReasonOf } from "@toolyard/http-client";

/** A description, with all the documents that it refers to, may be no larger. */
export const MAX_DESCRIPTION_BYTES = 32 * 2 ** 20;
const MAX_REDIRECTS = 5;
const TIMEOUT_MS = 30_000;
export const DOCUMENT_TYPES = "application/json, application/yaml;q=0.9, */*;q=0.5";

/** Reaches public addresses only, whatever a name resolves to. */
export const publicAgent: HttpAgent = new HttpAgent({ network: "public" });
const anyAgent = new HttpAgent();

export interface Document {
  /** Where it was found, after any redirects. */
  url: string;
  bytes: Uint8Array<ArrayBuffer>;
}

/** The host of a description asked for credentials. */
export class DocumentRefused extends Failure {}

export function unreadable(why: string): Failure {
  return new Failure("unavailable", why);
}

export async function readFileDocument(url: URL): Promise<Document> {
  try {
    return { url: url.href, bytes: await readBounded(createReadStream(url, { highWaterMark: 2 ** 20 })) };
  } catch (error) {
    throw unreadable(messageOf(error));
  }
}

/** Sends no credentials. Only the `trusted` origin may be a private address, also after a redirect. */
export async function fetchDocument(start: URL, trusted: string): Promise<Document> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  for (let url = start, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const agent = await agentFor(url, trusted);
    const headers = { accept: DOCUMENT_TYPES, "user-agent": "toolyard" };
    try {
      const reply = await agent.request(url, { method: "GET", headers, signal });
      const { statusCode: status, body } = reply;
      body.on("error", () => {});
      if (status === 200) return { url: url.href, bytes: await readBounded(body) };
      body.destroy();
      const why = `${url.origin} answered HTTP ${status}`;
      if (status === 401 || status === 403) throw new DocumentRefused("unavailable", why);
      if (status >= 400 || !reply.headers.location) throw unreadable(why);
      url = new URL(String(reply.headers.location), url);
    } catch (error) {
      throw error instanceof Failure ? error : unreadable(`${url.origin} failed: ${networkReasonOf(error)}`);
    }
  }
  throw unreadable(`it is over the limit of ${MAX_REDIRECTS} redirects`);
}

async function agentFor(url: URL, trusted: string): Promise<HttpAgent> {
  if (!/^https?:$/.test(url.protocol)) throw unreadable("a description cannot refer to a local file");
  if (url.origin === trusted) return anyAgent;
  if ((await networkOf(url)) === "public") return publicAgent;
  throw unreadable(`it leads to ${url.origin}, which is a private address`);
}

export async function readBounded(stream: AsyncIterable<Buffer>): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_DESCRIPTION_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function tooLarge(): Failure {
  return unreadable(`it is over the limit of ${MAX_DESCRIPTION_BYTES / 2 ** 20} MiB`);
}
