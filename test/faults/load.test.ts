import { expect, onTestFinished, test } from "vitest";
import { fixture, MODE, textOf, until } from "../e2e/harness.ts";
import { startForMember } from "../support/member.mjs";
import { START } from "../support/modes.mjs";
import { callAtRate } from "../support/overload.mjs";
import { openStreams } from "../support/streams.mjs";

async function serve(servers) {
  const start = (home) => START[MODE](home, [], { gateways: 1, workers: 1 });
  const running = await startForMember(servers, { start });
  onTestFinished(running.stop);
  return { ...running, url: running.gateways[0].url };
}

test(
  "5,000 idle streams stay open, hold up no call, and are all notified of a change",
  { tags: ["extended"] },
  async () => {
    const { url, token, call, api } = await serve({ plain: fixture("plain", { isolation: "shared" }) });
    const streams = await openStreams(`${url}/mcp?discovery=eager`, token, 5000);
    onTestFinished(streams.close);

    expect(textOf(await call("plain__echo", { n: 1 }, { token }))).toBe('{"n":1}');
    expect(streams.countReceiving("tools/list_changed")).toBe(0);
    await api("POST", "/servers", { name: "added", definition: fixture("plain") });
    await until(() => streams.countReceiving("tools/list_changed") === 5000);
    expect(streams.open()).toBe(5000);
  },
  180_000,
);

test("at ten times a server's capacity, the excess is refused and nothing else suffers", async () => {
  // Ten at once, of half a second each, is twenty a second.
  const { url, token } = await serve({
    slow: fixture("slow", { isolation: "shared", max_concurrency: 10, max_queue: 10 }),
    other: fixture("plain", { isolation: "shared" }),
  });
  const slow = { url, token, tool: "slow__sleep", args: (id) => ({ id, ms: 500 }) };
  const statusesOf = (calls) => [...new Set(calls.map(({ status }) => status))].sort();

  const [flood, beside] = await Promise.all([
    callAtRate({ ...slow, rate: 200, seconds: 4 }),
    callAtRate({ url, token, tool: "other__echo", rate: 10, seconds: 4 }),
  ]);
  expect(statusesOf(flood)).toEqual([200, 429]);
  expect(flood.filter(({ status }) => status === 429).length).toBeGreaterThan(600);
  for (const [id, { status, body }] of flood.entries()) {
    expect(status === 200 ? textOf(body) : body.code).toBe(status === 200 ? String(id) : "overloaded");
  }
  expect(statusesOf(beside)).toEqual([200]);

  // No place in the server's capacity or its queue has been lost.
  expect(statusesOf(await callAtRate({ ...slow, rate: 20, seconds: 1 }))).toEqual([200]);
});
