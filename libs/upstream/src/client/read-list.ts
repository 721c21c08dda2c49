import { Failure, type JsonObject, objectOf, RpcError, retryAfterOf, stringifyJson } from "@toolyard/base";
import { ErrorCode } from "@toolyard/mcp";
import { unreadableReply } from "../transport/transport.ts";
import type { Connection } from "./connection.ts";

const MAX_PAGES = 2000;
const LIST_LIMITS = { entries: 20_000, mebibytes: 64 };

/** Reads every page of one of a server's lists. */
export async function readList(
  connection: Connection,
  method: string,
  field: string,
  signal: AbortSignal,
): Promise<unknown[]> {
  const server = connection.server.name;
  const entries: unknown[] = [];
  const limits = connection.kind.listLimits ?? LIST_LIMITS;
  const cursors = new Set<string>();
  let bytes = 0;
  for (let params: JsonObject = {}; ; ) {
    // An empty cursor is a valid one. But some servers mean the end by it, and then refuse it or start again.
    const mayHaveEnded = params.cursor === "";
    const page = await connection.request(method, params, { signal }).catch((error): JsonObject => {
      if (!(error instanceof RpcError)) throw error;
      const isMissing = error.error.code === ErrorCode.methodNotFound && cursors.size === 0;
      if (isMissing || (mayHaveEnded && retryAfterOf(error) === undefined)) return { [field]: [] };
      const message = `Server "${server}" answered ${method} with an error: ${error.message}`;
      throw new Failure("unavailable", message, retryAfterOf(error));
    });
    const items = page[field];
    if (mayHaveEnded && (!Array.isArray(items) || repeats(items, entries))) return entries;
    if (!Array.isArray(items)) throw unreadableReply(server, `its ${method} result has no "${field}"`);
    bytes += Buffer.byteLength(stringifyJson(items));
    const isTooLarge = entries.length + items.length > limits.entries || bytes > limits.mebibytes * 2 ** 20;
    if (isTooLarge || cursors.size >= MAX_PAGES) {
      const limit = `${limits.entries} entries, ${MAX_PAGES} pages or ${limits.mebibytes} MiB`;
      throw unreadableReply(server, `${method} is over the limit of ${limit}`);
    }
    entries.push(...items);

    const cursor = page.nextCursor;
    if (typeof cursor !== "string" || (cursor === "" && cursors.has(cursor))) return entries;
    if (cursors.has(cursor)) throw unreadableReply(server, `the pages of ${method} go round in a loop`);
    cursors.add(cursor);
    params = { cursor };
  }
}

/** Whether a page holds only entries that have been read already. */
function repeats(page: unknown[], entries: unknown[]): boolean {
  const known = new Set(entries.map(keyOf));
  return page.length > 0 && page.every((item) => known.has(keyOf(item)));
}

function keyOf(item: unknown): unknown {
  const { uri, uriTemplate, name } = objectOf(item);
  return uri ?? uriTemplate ?? name;
}
