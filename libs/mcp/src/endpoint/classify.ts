import type { IncomingHttpHeaders } from "node:http";
import { classifyInboundRequest } from "@modelcontextprotocol/server";
import { isObject } from "@toolyard/base";
import { LEGACY_VERSIONS } from "../eras.ts";

type Classified = ReturnType<typeof classifyInboundRequest>;

/** Decides which protocol era a POST belongs to, or why it is refused. */
export function classify(
  body: unknown,
  headers: IncomingHttpHeaders,
): Exclude<Classified, { kind: "legacy" }> | { kind: "legacy" } {
  const version = headers["mcp-protocol-version"]?.toString();
  // The SDK first tries each message as a result and as an error, which is a tenth of a call's cost.
  if ((version === undefined || LEGACY_VERSIONS.includes(version)) && isPlainRequest(body))
    return { kind: "legacy" };
  return classifyInboundRequest({
    httpMethod: "POST",
    protocolVersionHeader: version,
    mcpMethodHeader: headers["mcp-method"]?.toString(),
    body,
  });
}

/** Whether the body is a well-formed request whose only reserved `_meta` key is a progress token. */
function isPlainRequest(body: unknown): boolean {
  if (!isObject(body) || Object.keys(body).length !== 4) return false;
  const { jsonrpc, id, method, params } = body;
  if (jsonrpc !== "2.0" || !isStringOrInteger(id) || typeof method !== "string" || !isObject(params))
    return false;
  const { _meta: meta } = params;
  if (meta === undefined) return true;
  if (!isObject(meta) || Object.keys(meta).some((key) => key.startsWith("io.modelcontextprotocol/")))
    return false;
  return meta.progressToken === undefined || isStringOrInteger(meta.progressToken);
}

function isStringOrInteger(value: unknown): boolean {
  return typeof value === "string" || Number.isSafeInteger(value);
}
