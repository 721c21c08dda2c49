import { Server } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { sdk2Http } from "../fixtures/sdk-handlers.mjs";
import { openWire, textOf, toolyard } from "./harness.ts";
import { ERAS, SERVER_KINDS, toolyardWithShowcase } from "./pairings.ts";

test("discovery names both eras, and nothing that depends on the caller may be cached for others", async () => {
  const wire = await openWire("modern", (await toolyardWithShowcase({ era: "modern" })).mcp);

  expect(await wire.result("server/discover")).toMatchObject({
    supportedVersions: expect.arrayContaining(["2026-07-28", "2025-11-25"]),
    instructions: expect.stringContaining("Ask show first."),
    cacheScope: "private",
  });
  for (const method of [
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/read",
  ]) {
    const params = method === "resources/read" ? { uri: "note://readme" } : {};
    expect(await wire.result(method, params), method).toMatchObject({ ttlMs: 0, cacheScope: "private" });
  }
});

test.each(SERVER_KINDS)("trace context reaches a $era $transport server from either era", async (server) => {
  const { mcp } = await toolyardWithShowcase(server);
  const _meta = {
    traceparent: "00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01",
    tracestate: "vendor=1",
    baggage: "team=tools",
  };
  for (const era of ERAS) {
    const result = await (await openWire(era, mcp)).result("tools/call", { name: "show__seen", _meta });

    expect(JSON.parse(textOf(result)).meta).toEqual(_meta);
  }
});

test("mirrored headers are checked, renamed and passed on, and made for a legacy client", async () => {
  const inputSchema = {
    type: "object",
    properties: { region: { type: "string", "x-mcp-header": "Region" } },
  };
  function createServer() {
    const server = new Server({ name: "fixture", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [{ name: "query", inputSchema }] }));
    server.setRequestHandler("tools/call", () => ({ content: [] }));
    return server;
  }
  const remote = await listen(sdk2Http(createServer).handle);
  const { url } = await toolyard({ servers: { db: { url: remote.url } } });
  const [legacy, modern] = await Promise.all(ERAS.map((era) => openWire(era, `${url}/mcp`)));
  const params = { name: "db__query", arguments: { region: "west" } };

  const wrong = await modern.request("tools/call", params, { headers: { "mcp-param-region": "east" } });
  await modern.result("tools/call", params, {
    headers: { "mcp-param-region": "west", "mcp-param-other": "kept" },
  });
  await legacy.call("db__query", { region: "nör" });

  expect(wrong.error.code).toBe(-32020);
  expect(remote.requests.map(({ headers }) => headers).filter((sent) => sent["mcp-name"])).toMatchObject([
    { "mcp-name": "query", "mcp-param-region": "west", "mcp-param-other": "kept" },
    { "mcp-name": "query", "mcp-param-region": "=?base64?bsO2cg==?=" },
  ]);
});
