import { isDeepStrictEqual } from "node:util";
import { Failure, type JsonObject, messageOf, RpcError, stringifyJson, unlessAborted } from "@toolyard/base";
import { ErrorCode, type Notification } from "@toolyard/mcp";
import type { Connection } from "./connection.ts";
import { discover, type ServerInfo } from "./handshake.ts";
import { SessionExpired, unreadableReply } from "./transports/transport.ts";

const MAX_READINGS = 3;
const MAX_PAGES = 2000;
const LIST_LIMITS = { entries: 20_000, mebibytes: 64 };
/** Any member can mount one, and everyone waits while a list is checked. */
const REVERSE_NODE_LIMITS = { entries: 2000, mebibytes: 2 };

/** All that a server lists, exactly as it sent it. A list that could not be read whole is absent. */
export interface ServerManifest extends ServerInfo {
  tools: unknown[];
  prompts?: unknown[];
  resources?: unknown[];
  resourceTemplates?: unknown[];
  /** Why a list is absent. */
  warnings: string[];
  /** Whether it speaks the legacy era as well as the modern one that these lists are from. */
  hasBothEras?: boolean;
  /** What such a server offers in the legacy era, if that differs. */
  legacy?: ServerManifest;
}

const OFFERED = [
  "capabilities",
  "instructions",
  "tools",
  "prompts",
  "resources",
  "resourceTemplates",
] as const;

export function hasSameLists(a: ServerManifest, b: ServerManifest): boolean {
  return OFFERED.every((field) => isDeepStrictEqual(a[field], b[field]));
}

/** The offer of a server that speaks both eras. */
export function joinEras(modern: ServerManifest, legacy: ServerManifest): ServerManifest {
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
  connection.listing = true;
  try {
    await unlessAborted(connection.ready, signal);
    for (let readings = 1; ; readings++) {
      changed = false;
      const offer = await readLists(connection, signal, isNew);
      if (!changed || readings === MAX_READINGS) return offer;
    }
  } finally {
    connection.listing = false;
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
  const greeting = first.era === "modern" && !isNew ? await discover(connection, signal) : first;
  if (!greeting) throw new SessionExpired(connection.server.name);
  const { capabilities } = greeting;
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
  return { ...greeting, tools, prompts, resources, resourceTemplates, warnings };
}

async function readList(
  connection: Connection,
  method: string,
  field: string,
  signal: AbortSignal,
): Promise<unknown[]> {
  const server = connection.server.name;
  const entries: unknown[] = [];
  const most = connection.server.node === "reverse" ? REVERSE_NODE_LIMITS : LIST_LIMITS;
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
    const found = page[field];
    if (!Array.isArray(found)) throw unreadableReply(server, `its ${method} result has no "${field}"`);
    bytes += Buffer.byteLength(stringifyJson(found));
    if (
      entries.length + found.length > most.entries ||
      bytes > most.mebibytes * 2 ** 20 ||
      cursors.size >= MAX_PAGES
    ) {
      throw unreadableReply(
        server,
        `${method} is over the limit of ${most.entries} entries, ${MAX_PAGES} pages or ${most.mebibytes} MiB`,
      );
    }
    entries.push(...found);

    const cursor = page.nextCursor;
    if (typeof cursor !== "string" || cursor === "") return entries;
    if (cursors.has(cursor)) throw unreadableReply(server, `the pages of ${method} go round in a loop`);
    cursors.add(cursor);
    params = { cursor };
  }
}
