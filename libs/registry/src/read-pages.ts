import { httpFetch, networkReasonOf } from "@toolyard/http-client";
import type { z } from "zod";
import { pageSchema } from "./server-json.ts";

const PAGE_SIZE = 100;
const MAX_PAGES = 5;
const MAX_PAGE_MIB = 2;
const MAX_SECONDS = 60;

export interface Pages {
  /** The listings, not yet parsed. After a problem, they are those of the earlier pages. */
  listings: unknown[];
  problem?: string;
}

/** The latest version of each server whose name contains `search`. */
export async function readPages(
  registryUrl: string,
  search: string,
  { signal, seconds = MAX_SECONDS }: { signal?: AbortSignal; seconds?: number } = {},
): Promise<Pages> {
  const url = new URL(`${registryUrl}/v0.1/servers`);
  url.search = String(new URLSearchParams({ search, version: "latest", limit: String(PAGE_SIZE) }));
  const deadline = AbortSignal.timeout(seconds * 1000);
  const either = signal ? AbortSignal.any([signal, deadline]) : deadline;
  const listings: unknown[] = [];
  try {
    for (let page = 0; page < MAX_PAGES; page++) {
      const { servers, metadata } = await readPage(url, either);
      if (servers && servers.length > PAGE_SIZE)
        throw new Error(`it sent over ${PAGE_SIZE} servers in a page`);
      listings.push(...(servers ?? []));
      if (!metadata?.nextCursor) return { listings };
      url.searchParams.set("cursor", metadata.nextCursor);
    }
    const problem = `Only the first ${MAX_PAGES} pages of the registry's matches were read. Try a longer word.`;
    return { listings, problem };
  } catch (error) {
    const reason = deadline.aborted ? `it took more than ${seconds} seconds` : networkReasonOf(error);
    const extent = listings.length > 0 ? " to the end" : "";
    return { listings, problem: `The registry at ${registryUrl} could not be searched${extent}: ${reason}.` };
  }
}

async function readPage(url: URL, signal: AbortSignal): Promise<z.infer<typeof pageSchema>> {
  // A redirect would let the registry aim the gateway at any address.
  const response = await httpFetch(url, {
    signal,
    redirect: "manual",
    headers: { accept: "application/json" },
  });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`it answered HTTP ${response.status}`);
  }
  const text = await boundedText(response);
  try {
    return pageSchema.parse(JSON.parse(text));
  } catch {
    throw new Error("its answer is not a list of servers");
  }
}

async function boundedText({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_PAGE_MIB * 2 ** 20) throw new Error(`it sent a page of over ${MAX_PAGE_MIB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
