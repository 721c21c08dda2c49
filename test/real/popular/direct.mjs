import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/** Connects the official client to the server of an mcp.json entry, with no Toolyard between them. */
export async function connectDirectly(entry, { home, capabilities }) {
  const client = new Client({ name: "test", version: "1" }, { capabilities });
  if (entry.url) {
    const Transport = entry.url.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
    await client.connect(new Transport(new URL(entry.url), { requestInit: { headers: entry.headers } }));
    return client;
  }
  const env = { ...home.env, HOME: home.dir, ...entry.env };
  const transport = new StdioClientTransport({ cwd: home.dir, ...entry, env, stderr: "pipe" });
  let printed = "";
  transport.stderr.on("data", (text) => {
    printed = (printed + text).slice(-1000);
  });
  await client.connect(transport, { timeout: 120_000 }).catch((cause) => {
    throw new Error(`The server does not start without Toolyard: ${printed}`, { cause });
  });
  return client;
}
