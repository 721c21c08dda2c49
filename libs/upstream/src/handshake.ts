import { Failure, type JsonObject, objectOf, RpcError, settlesWithin } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import {
  type Era,
  ErrorCode,
  type Implementation,
  LATEST_LEGACY_VERSION,
  Meta,
  MODERN_VERSION,
  standardHeaders,
} from "@toolyard/mcp";
import type { Peer, RequestOptions } from "./peer.ts";
import { HttpRefusal } from "./transports/transport.ts";

/** A legacy process may never answer `server/discover`; after this long it is sent `initialize` too. */
const PROBE_MS = 2000;

/** What a server says of itself. */
export interface ServerInfo {
  era: Era;
  capabilities: JsonObject;
  instructions?: string;
  /** Whether a legacy HTTP server keeps sessions. */
  hasSessions?: boolean;
  /** Whether it is another Toolyard, which can be told whom a call is for. */
  isToolyard?: boolean;
}

/** Whether a server speaks each era, as far as handshakes have shown. */
export type KnownEras = Partial<Record<Era, boolean>>;

export interface Party {
  peer: Peer;
  server: ServerConfig;
  identity: Implementation;
  eras: KnownEras;
}

export function otherEra(era: Era): Era {
  return era === "modern" ? "legacy" : "modern";
}

/** Does the handshake of the era that is wanted or, if the server refuses that, of the other. */
export async function handshake(party: Party, wanted: Era): Promise<ServerInfo> {
  const { server, eras } = party;
  if (server.transport === "sse") return initialize(party);
  const probe = wanted === "modern" ? discover(party) : undefined;
  if (probe && (server.transport === "http" || eras.modern || (await settlesWithin(probe, PROBE_MS)))) {
    return (await probe) ?? initialize(party);
  }
  try {
    const legacy = await initialize(party);
    // A server that was only slow to start has answered the probe by now.
    if (probe) eras.modern ??= false;
    return legacy;
  } catch (error) {
    const modern = isRefusal(error) && (await (probe ?? discover(party)));
    if (!modern) throw error;
    eras.legacy = false;
    return modern;
  }
}

/** Resolves with nothing if the server is not a modern one. */
export async function discover(party: Party, signal?: AbortSignal): Promise<ServerInfo | undefined> {
  const result = await modernRequest(party, "server/discover", {}, { signal }).catch((error): JsonObject => {
    if (isRefusal(error) || isUnreadable(party, error)) return {};
    throw error;
  });
  const { supportedVersions, _meta } = result;
  party.eras.modern = Array.isArray(supportedVersions) && supportedVersions.includes(MODERN_VERSION);
  if (!party.eras.modern) return undefined;
  const isToolyard = objectOf(objectOf(_meta)[Meta.serverInfo]).name === party.identity.name;
  return { ...greeting("modern", result), ...(isToolyard && { isToolyard }) };
}

/** Sends a request with the `_meta` and headers that the modern era puts on each. */
export function modernRequest(
  { peer, server, identity }: Party,
  method: string,
  params: JsonObject,
  options: RequestOptions,
): Promise<JsonObject> {
  const _meta = {
    [Meta.capabilities]: offeredCapabilities(server),
    ...objectOf(params._meta),
    [Meta.version]: MODERN_VERSION,
    [Meta.clientInfo]: identity,
  };
  if (server.transport === "stdio") return peer.request(method, { ...params, _meta }, options);
  const headers = {
    ...options.headers,
    ...standardHeaders({ method, params }),
    "mcp-protocol-version": MODERN_VERSION,
  };
  return peer.request(method, { ...params, _meta }, { ...options, headers, cancelsByClosing: true });
}

async function initialize({ peer, server, identity, eras }: Party): Promise<ServerInfo> {
  const result = await peer.request("initialize", {
    protocolVersion: LATEST_LEGACY_VERSION,
    capabilities: offeredCapabilities(server),
    clientInfo: identity,
  });
  if (typeof result.protocolVersion !== "string") {
    throw new RpcError({ code: ErrorCode.internal, message: "its reply names no protocol version" });
  }
  await peer.transport.initialized?.(result.protocolVersion);
  await peer.notify("notifications/initialized");
  eras.legacy = true;
  return { ...greeting("legacy", result), ...(peer.transport.hasSession && { hasSessions: true }) };
}

/** A connection is made before its caller is known, so it offers all that a caller might be asked. */
function offeredCapabilities(server: ServerConfig): JsonObject {
  return {
    elicitation: { form: {}, url: {} },
    ...(server.sampling && { sampling: {} }),
    ...(server.roots && { roots: { listChanged: true } }),
  };
}

function greeting(era: Era, { capabilities, instructions }: JsonObject): ServerInfo {
  return {
    era,
    capabilities: objectOf(capabilities),
    ...(typeof instructions === "string" && { instructions }),
  };
}

function isRefusal(error: unknown): boolean {
  return error instanceof RpcError || (error instanceof HttpRefusal && error.httpStatus !== 401);
}

/** Legacy HTTP servers answer an unknown method in many ways, an empty 202 among them. */
function isUnreadable({ peer, server }: Party, error: unknown): boolean {
  return (
    server.transport === "http" && peer.isOpen && error instanceof Failure && error.kind === "outcome_unknown"
  );
}
