// @module-tag cross-replica
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { fixture, isAlive, openWire, textOf, toolyard } from "./harness.ts";
import { openListener, toolyardWithShowcase } from "./pairings.ts";

const servers = { plain: fixture("plain", { isolation: "session" }) };
const ping = async (wire, options) => (await wire.post({ id: 1, method: "ping" }, options)).status;

test("a session works with its version header, without one, and not with a wrong one", async () => {
  const { url } = await toolyard({ servers });
  const wire = await openWire("legacy", `${url}/mcp`);
  const withVersion = (version) => ping(wire, { headers: { "mcp-protocol-version": version } });

  expect([await withVersion("2025-11-25"), await ping(wire), await withVersion("1999-01-01")]).toEqual([
    200, 200, 400,
  ]);
});

test("DELETE ends the session, its stream and its process", async () => {
  const { url } = await toolyard({ servers });
  const { wire, ended } = await openListener("legacy", `${url}/mcp`);
  const pid = Number(textOf(await wire.call("plain__pid")));

  expect((await wire.end()).status).toBe(200);

  await ended;
  await expect.poll(() => ping(wire)).toBe(404);
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test("an idle session loses its settings and works again, and one with its stream open loses nothing", async () => {
  const { mcp } = await toolyardWithShowcase({ transport: "http" }, { settings: { session_timeout: 2 } });
  const { wire: listening } = await openListener("legacy", mcp);
  const idle = await openWire("legacy", mcp);
  for (const wire of [idle, listening]) await wire.result("logging/setLevel", { level: "error" });
  async function logsOf(wire) {
    const logs = [];
    await wire.call("show__work", {}, { onMessage: ({ params }) => logs.push(params.level) });
    return logs;
  }

  // A request would count as use of the session, so the test has to sleep instead of polling.
  await sleep(3000);

  expect(await logsOf(idle)).toEqual(["debug", "error"]);
  expect(await logsOf(listening)).toEqual(["error"]);
});

test("a session outlives a restart, with its log level and its subscriptions", async () => {
  const first = await toolyardWithShowcase({ transport: "http" });
  const { wire } = await openListener("legacy", first.mcp, ["note://readme"]);
  await wire.result("logging/setLevel", { level: "error" });
  await first.stop();

  const { url, call } = await toolyard({ home: first.home });
  const resumed = await openListener("legacy", `${url}/mcp`, [], { session: wire.headers["mcp-session-id"] });

  const logs = [];
  await resumed.wire.call("show__work", {}, { onMessage: ({ params }) => logs.push(params.level) });
  expect(logs).toEqual(["error"]);
  const touch = () => call("show__touch", { uri: "note://readme" }).then(() => resumed.received[0]?.params);
  await expect.poll(touch).toEqual({ uri: "note://readme" });
});

test("unsubscribing stops that resource's updates alone", async () => {
  const { mcp, call } = await toolyardWithShowcase({ transport: "http", spares: 0 });
  const { wire, received } = await openListener("legacy", mcp, ["note://readme", "note://only-show"]);

  await wire.result("resources/unsubscribe", { uri: "note://readme" });
  await call("show__touch", { uri: "note://readme" });
  await call("show__touch", { uri: "note://only-show" });

  await expect.poll(() => received.map(({ params }) => params.uri)).toEqual(["note://only-show"]);
});
