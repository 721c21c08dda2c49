import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { fixture, home, ONE_PROCESS, openWire, textOf, toolyard } from "../e2e/harness.ts";

const servers = { unruly: fixture("misbehaving", { isolation: "shared" }) };

test.each(["legacy", "modern"])("fields of the wrong type cost a %s client nothing", async (era) => {
  const { url } = await toolyard({ servers });
  const wire = await openWire(era, `${url}/mcp`);

  expect(textOf(await wire.call("unruly__garble"))).toBe("garble");
  expect(textOf(await wire.call("unruly__echo", { still: "here" }))).toBe('{"still":"here"}');
});

test("a reply that is nested too deeply fails its call, and names the limit", async () => {
  const { call } = await toolyard({ servers });

  expect(await call("unruly__deep")).toMatchObject({ detail: expect.stringContaining("200 levels") });
});

test("what a server printed about one caller's call is shown to nobody", async () => {
  const { call, api } = await toolyard({ servers });

  const problem = await call("unruly__blurt", { value: "private-matter" });

  expect(problem).toMatchObject({ code: "outcome_unknown", detail: expect.stringContaining("code 1") });
  expect(JSON.stringify(problem) + (await api("GET", "/servers")).text).not.toContain("private-matter");
});

test("a key that a server quotes as it refuses the handshake is masked for the caller", async () => {
  const user = home();
  const envFile = join(user.dir, "server.env");
  writeFileSync(envFile, "");
  user.writeServers({ unruly: fixture("misbehaving", { envFile, spares: 0 }) });
  const { call } = await toolyard({ home: user });
  writeFileSync(envFile, "REFUSED_KEY=hunter2-hunter2");

  const { detail } = await call("unruly__echo");

  expect(detail).toContain("is not valid");
  expect(detail).not.toContain("hunter2");
});

test("requests that a shared server has no time to read are refused, and its running call goes on", async () => {
  const { url, call } = await toolyard({ servers, ...ONE_PROCESS });
  const wire = await openWire("legacy", `${url}/mcp`);
  const gate = join(home().dir, "gate");
  const data = "x".repeat(15 * 1024 * 1024);
  let flood: Promise<unknown>[] = [];
  async function onMessage() {
    flood = Array.from({ length: 6 }, () => call("unruly__size", { data }));
    expect(await Promise.race(flood)).toMatchObject({ code: "overloaded" });
    writeFileSync(gate, "");
  }

  expect(textOf(await wire.call("unruly__deaf", { gate }, { onMessage }))).toBe("listening");
  expect((await Promise.all(flood)).filter(({ content }) => content)).toHaveLength(5);
});

test.each([404, 400])("a tool that ran and then answered HTTP %d is not run again", async (status) => {
  let runs = 0;
  const results = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} } },
    ping: {},
    "tools/list": { tools: [{ name: "charge", inputSchema: { type: "object" } }] },
  };
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    if (method === "tools/call") runs++;
    const error = { code: -32603, message: "The customer's session was not found" };
    const outcome = results[method] ? { result: results[method] } : { error };
    response.writeHead(outcome.result ? 200 : status, {
      "content-type": "application/json",
      "mcp-session-id": "one",
    });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { call } = await toolyard({
    servers: { shop: { url: `http://127.0.0.1:${server.address().port}` } },
  });

  expect(await call("shop__charge")).toMatchObject({ detail: "The customer's session was not found" });
  expect(runs).toBe(1);
});
