import { createServer } from "node:http";
import { text as textOf } from "node:stream/consumers";
import { text } from "../../fixtures/stdio.mjs";

const resultBytes = Number(process.argv[2]);
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "echo", version: "1" },
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools: [{ name: "echo", inputSchema: { type: "object" } }] }),
  "tools/call": ({ arguments: { message } }) => text(message.padEnd(resultBytes, ".")),
};

// The connections outlast the turns of the other contenders.
createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405).end();
  const { id, method, params } = JSON.parse(await textOf(request));
  if (id === undefined) return response.writeHead(202).end();
  const answer = results[method]
    ? { result: results[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}).listen(0, "127.0.0.1");
