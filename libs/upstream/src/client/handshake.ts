import { isFailure, type JsonObject, objectOf, RpcError, retryAfterOf, settlesWithin } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import {
  type Era,
  ErrorCode,
  type Implementation,
  LATEST_LEGACY_VERSION,
  Meta,
  MODERN_VERSION,
  standardHeaders,
  UI_CAPABILITIES,
} from "@toolyard/mcp";
import type { ServerKind } from "../server-kind/server-kind.ts";
import { HttpStatusError } from "../transport/transport.ts";
import type { JsonRpcPeer, RequestOptions } from "./json-rpc-peer.ts";

/** A legacy server may never answer `server/discover`; after this long it is sent `initialize` too. */
const PROBE_MS = 2000;

/** What a server reports about itself in the handshake. */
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

/** What a handshake needs of its connection. */
export interface ClientState {
  peer: JsonRpcPeer;
  server: ServerConfig;
  kind: ServerKind;
  identity: Implementation;
  declaresUi: boolean;
  /** Each handshake records here which eras the server accepted or refused. */
  eras: KnownEras;
}

export function otherEra(era: Era): Era {
  return era === "modern" ? "legacy" : "modern";
}

/** Performs the wanted era's handshake or, if the server refuses it, the other era's. */
export async function handshake(client: ClientState, wanted: Era): Promise<ServerInfo> {
  const { kind, eras } = client;
  if (kind.onlyEra === "legacy") return initialize(client);
  const stop = new AbortController();
  // A process is sent no cancellation for a request from before its handshake.
  const probe =
    wanted === "modern" ? discover(client, kind.hasRequestStreams ? stop.signal : undefined) : undefined;
  if (probe && (eras.modern || (await settlesWithin(probe, PROBE_MS)))) {
    return probe.then(
      (modern) => modern ?? initialize(client),
      (error) => initializeIfUnauthorised(client, error),
    );
  }
  try {
    const legacy = await initialize(client);
    // A server that was only slow to start has answered the probe by now.
    if (probe) eras.modern ??= false;
    stop.abort();
    return legacy;
  } catch (error) {
    const modern = isRefusal(error) && (await (probe ?? discover(client)));
    if (!modern) throw error;
    eras.legacy = false;
    return modern;
  }
}

/** Some legacy servers answer 401 to a method that they do not know, however good the credential. */
async function initializeIfUnauthorised(client: ClientState, error: unknown): Promise<ServerInfo> {
  if (client.eras.modern || !isUnauthorised(error)) throw error;
  const legacy = await initialize(client).catch((second) => {
    throw isUnauthorised(second) || isRefusal(second) ? error : second;
  });
  client.eras.modern = false;
  return legacy;
}

/** Resolves with nothing if the server is not a modern one. */
export async function discover(client: ClientState, signal?: AbortSignal): Promise<ServerInfo | undefined> {
  const result = await modernRequest(client, "server/discover", {}, { signal }).catch((error): JsonObject => {
    if (isRefusal(error) || isUnreadable(client, error)) return {};
    throw error;
  });
  const { supportedVersions, _meta } = result;
  client.eras.modern = Array.isArray(supportedVersions) && supportedVersions.includes(MODERN_VERSION);
  if (!client.eras.modern) return undefined;
  const isToolyard = objectOf(objectOf(_meta)[Meta.serverInfo]).name === client.identity.name;
  return { ...serverInfoOf("modern", result), ...(isToolyard && { isToolyard }) };
}

/** Sends a request with the `_meta` and headers that the modern era puts on each. */
export function modernRequest(
  client: ClientState,
  method: string,
  params: JsonObject,
  options: RequestOptions,
): Promise<JsonObject> {
  const { peer, kind, identity } = client;
  const _meta = {
    [Meta.capabilities]: clientCapabilities(client),
    ...objectOf(params._meta),
    [Meta.version]: MODERN_VERSION,
    [Meta.clientInfo]: identity,
  };
  if (!kind.hasRequestStreams) return peer.request(method, { ...params, _meta }, options);
  const headers = {
    ...options.headers,
    ...standardHeaders({ method, params }),
    "mcp-protocol-version": MODERN_VERSION,
  };
  return peer.request(method, { ...params, _meta }, { ...options, headers, cancelsByClosing: true });
}

async function initialize(client: ClientState): Promise<ServerInfo> {
  const { peer, identity, eras } = client;
  const result = await peer.request("initialize", {
    protocolVersion: LATEST_LEGACY_VERSION,
    capabilities: clientCapabilities(client),
    clientInfo: identity,
  });
  if (typeof result.protocolVersion !== "string") {
    throw new RpcError({ code: ErrorCode.internal, message: "its reply names no protocol version" });
  }
  await peer.transport.initialized?.(result.protocolVersion);
  await peer.notify("notifications/initialized");
  eras.legacy = true;
  return { ...serverInfoOf("legacy", result), ...(peer.transport.hasSession && { hasSessions: true }) };
}

/** A connection is opened before its caller is known, so it declares all that a caller might support. */
function clientCapabilities({ server, declaresUi }: ClientState): JsonObject {
  return {
    elicitation: { form: {}, url: {} },
    ...(server.sampling && { sampling: {} }),
    ...(server.roots && { roots: { listChanged: true } }),
    ...(declaresUi && UI_CAPABILITIES),
  };
}

function serverInfoOf(era: Era, { capabilities, instructions }: JsonObject): ServerInfo {
  return {
    era,
    capabilities: objectOf(capabilities),
    ...(typeof instructions === "string" && { instructions }),
  };
}

/** A server that is busy has not refused the era. */
function isRefusal(error: unknown): boolean {
  if (retryAfterOf(error) !== undefined) return false;
  return (
    error instanceof RpcError || (error instanceof HttpStatusError && ![401, 429].includes(error.httpStatus))
  );
}

function isUnauthorised(error: unknown): boolean {
  return isFailure(error, "sign_in_needed") || (error instanceof HttpStatusError && error.httpStatus === 401);
}

/** Legacy HTTP servers answer an unknown method in many ways, an empty 202 among them. */
function isUnreadable({ peer, kind }: ClientState, error: unknown): boolean {
  return kind.hasRequestStreams && peer.isOpen && isFailure(error, "outcome_unknown");
}
