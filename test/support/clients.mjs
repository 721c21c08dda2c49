import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CLIENT_TOKEN } from "./api-client.mjs";

export const CLIENT_KINDS = ["SDK 1", "SDK 2 legacy", "SDK 2 modern"];

/** A real client. `prepare` can set its handlers before it connects. */
export async function connectClient(kind, url, { token = CLIENT_TOKEN, capabilities = {}, prepare } = {}) {
  const identity = { name: "test", version: "1" };
  const options = { requestInit: { headers: { authorization: `Bearer ${token}` } } };
  const versionNegotiation = { mode: kind === "SDK 2 modern" ? { pin: "2026-07-28" } : "legacy" };
  const [client, Transport] =
    kind === "SDK 1"
      ? [new Client1(identity, { capabilities }), Transport1]
      : [new Client(identity, { capabilities, versionNegotiation }), StreamableHTTPClientTransport];
  prepare?.(client);
  await client.connect(new Transport(new URL(url), options));
  return client;
}
