import { Failure, messageOf, retryAfterOf, settlesWithin, unlessAborted } from "@toolyard/base";
import type { Notification } from "@toolyard/mcp";
import { SessionExpired } from "../transport/transport.ts";
import type { Connection } from "./connection.ts";
import { discover } from "./handshake.ts";
import type { ServerManifest } from "./manifest.ts";
import { readList } from "./read-list.ts";

const MAX_READS = 3;
/** Once the tools have been read, the other lists get at least this much longer. */
const OTHER_LISTS_MS = 1000;

export interface ReadOptions {
  signal: AbortSignal;
  /** The time until which the tools wait for a slow list of prompts or resources. */
  waitsUntil?: number;
}

/** Reads the server's lists, and again if it announces a change meanwhile. */
export async function readManifest(connection: Connection, options: ReadOptions): Promise<ServerManifest> {
  const isNew = connection.use === "nothing";
  if (isNew) connection.use = "discovery";
  let changed = false;
  const observe = ({ method }: Notification): void => {
    changed ||= method.endsWith("/list_changed");
  };
  connection.observers.add(observe);
  connection.isListing = true;
  try {
    await unlessAborted(connection.ready, options.signal);
    for (let reads = 1; ; reads++) {
      changed = false;
      const manifest = await readLists(connection, options, isNew);
      if (!changed || reads === MAX_READS) return manifest;
    }
  } finally {
    connection.isListing = false;
    connection.observers.delete(observe);
  }
}

async function readLists(
  connection: Connection,
  { signal, waitsUntil = 0 }: ReadOptions,
  isNew: boolean,
): Promise<ServerManifest> {
  const first = await connection.ready;
  // A modern server can be replaced under a connection without our noticing, so it is asked again.
  const serverInfo = first.era === "modern" && !isNew ? await discover(connection, signal) : first;
  if (!serverInfo) throw new SessionExpired(connection.server.name);
  const { capabilities } = serverInfo;
  const warnings: string[] = [];
  let retryAfter: number | undefined;
  const late = new AbortController();
  const untilLate = AbortSignal.any([signal, late.signal]);

  async function optional(capability: string, method: string, field: string): Promise<unknown[] | undefined> {
    if (!capabilities[capability]) return [];
    return readList(connection, method, field, untilLate).catch((error) => {
      const isLate = error === late.signal.reason;
      warnings.push(
        isLate ? `Server "${connection.server.name}" is slow to answer ${method}.` : messageOf(error),
      );
      retryAfter ??= retryAfterOf(error);
      return undefined;
    });
  }

  // Some servers have tools and declare no capabilities at all.
  const hasTools = capabilities.tools || Object.keys(capabilities).length === 0;
  const readingTools = hasTools ? readList(connection, "tools/list", "tools", signal) : [];
  const others = Promise.all([
    optional("prompts", "prompts/list", "prompts"),
    optional("resources", "resources/list", "resources"),
    optional("resources", "resources/templates/list", "resourceTemplates"),
  ]);
  try {
    const tools = await readingTools;
    // With no tools to hold up, there is no reason to hurry.
    await (tools.length > 0
      ? settlesWithin(others, Math.max(waitsUntil - Date.now(), OTHER_LISTS_MS))
      : others);
    late.abort(new Failure("timeout", "The list took too long."));
    const [prompts, resources, resourceTemplates] = await others;
    const { notes } = connection.peer.transport;
    const manifest = {
      ...serverInfo,
      tools,
      prompts,
      resources,
      resourceTemplates,
      warnings,
      ...(notes && { notes }),
    };
    return retryAfter === undefined ? manifest : { ...manifest, retryAfter };
  } finally {
    late.abort(new Failure("cancelled", "The tools could not be listed."));
  }
}
