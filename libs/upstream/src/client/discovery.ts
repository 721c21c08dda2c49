import { isDeepStrictEqual } from "node:util";
import { Failure, type JsonObject, messageOf, RpcError, stringifyJson, unlessAborted } from "@toolyard/base";
import { ErrorCode, type Notification } from "@toolyard/mcp";
import { SessionExpired, unreadableReply } from "../transport/transport.ts";
import type { Connection } from "./connection.ts";
import { discover, type ServerInfo } from "./handshake.ts";

const MAX_READS = 3;
const MAX_PAGES = 2000;
const LIST_LIMITS = { entries: 20_000, mebibytes: 64 };

/** All that a server lists, exactly as it sent it. A list that could not be read whole is absent. */
export interface ServerManifest extends ServerInfo {
  tools: unknown[];
  prompts?: unknown[];
  resources?: unknown[];
  resourceTemplates?: unknown[];
  /** Why a list is absent. */
  warnings: string[];
  /** Whether the server speaks the legacy era as well as the modern one that these lists are from. */
  hasBothEras?: boolean;
  /** The server's manifest in the legacy era, if that differs. */
  legacy?: ServerManifest;
}

function listsOf(manifest: ServerManifest): unknown[] {
  const { capabilities, instructions, tools, prompts, resources, resourceTemplates } = manifest;
  return [capabilities, instructions, tools, prompts, resources, resourceTemplates];
}

export function hasSameLists(a: ServerManifest, b: ServerManifest): boolean {
  return isDeepStrictEqual(listsOf(a), listsOf(b));
}

/** The manifest of a server that speaks both eras. */
export function joinEras(a: ServerManifest, b: ServerManifest): ServerManifest {
  const [modern, legacy] = a.era === "modern" ? [a, b] : [b, a];
  return {
    ...modern,
    hasBothEras: true,
    ...(legacy.hasSessions && { hasSessions: true }),
    ...(!hasSameLists(modern, legacy) && { legacy }),
  };
}

/** Reads the server's lists, and again if it announces a change meanwhile. */
export async function readManifest(connection: Connection, signal: AbortSignal): Promise<ServerManifest> {
  const isNew = connection.use === "nothing";
  if (isNew) connection.use = "discovery";
  let changed = false;
  const observe = ({ method }: Notification): void => {
    changed ||= method.endsWith("/list_changed");
  };
  connection.observers.add(observe);
  connection.isListing = true;
  try {
    await unlessAborted(connection.ready, signal);
    for (let reads = 1; ; reads++) {
      changed = false;
      const manifest = await readLists(connection, signal, isNew);
      if (!changed || reads === MAX_READS) return manifest;
    }
  } finally {
    connection.isListing = false;
    connection.observers.delete(observe);
  }
}

async function readLists(
  connection: Connection,
  signal: AbortSignal,
  isNew: boolean,
): Promise<ServerManifest> {
  const first = await connection.ready;
  // A modern server can be replaced under a connection without our noticing, so it is asked again.
  const serverInfo = first.era === "modern" && !isNew ? await discover(connection, signal) : first;
  if (!serverInfo) throw new SessionExpired(connection.server.name);
  const { capabilities } = serverInfo;
  const warnings: string[] = [];

  async function optional(capability: string, method: string, field: string): Promise<unknown[] | undefined> {
    if (!capabilities[capability]) return [];
    return readList(connection, method, field, signal).catch((error) => {
      warnings.push(messageOf(error));
      return undefined;
    });
  }

  // Some servers have tools and declare no capabilities at all.
  const hasTools = capabilities.tools || Object.keys(capabilities).length === 0;
  const [tools, prompts, resources, resourceTemplates] = await Promise.all([
    hasTools ? readList(connection, "tools/list", "tools", signal) : [],
    optional("prompts", "prompts/list", "prompts"),
    optional("resources", "resources/list", "resources"),
    optional("resources", "resources/templates/list", "resourceTemplates"),
  ]);
  return { ...serverInfo, tools, prompts, resources, resourceTemplates, warnings };
}

async function readList(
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
    const page = await connection.request(method, params, { signal }).catch((error): JsonObject => {
      if (!(error instanceof RpcError)) throw error;
      if (error.error.code === ErrorCode.methodNotFound && cursors.size === 0) return { [field]: [] };
      throw new Failure(
        "unavailable",
        `Server "${server}" answered ${method} with an error: ${error.message}`,
      );
    });
    const items = page[field];
    if (!Array.isArray(items)) throw unreadableReply(server, `its ${method} result has no "${field}"`);
    bytes += Buffer.byteLength(stringifyJson(items));
    const isTooLarge = entries.length + items.length > limits.entries || bytes > limits.mebibytes * 2 ** 20;
    if (isTooLarge || cursors.size >= MAX_PAGES) {
      const limit = `${limits.entries} entries, ${MAX_PAGES} pages or ${limits.mebibytes} MiB`;
      throw unreadableReply(server, `${method} is over the limit of ${limit}`);
    }
    entries.push(...items);

    const cursor = page.nextCursor;
    if (typeof cursor !== "string" || cursor === "") return entries;
    if (cursors.has(cursor)) throw unreadableReply(server, `the pages of ${method} go round in a loop`);
    cursors.add(cursor);
    params = { cursor };
  }
}
