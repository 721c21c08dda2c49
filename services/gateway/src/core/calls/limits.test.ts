import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { stopClock, stopDate } from "../../../../../test/fixtures/clock.mjs";
import { refusal } from "../../../../../test/fixtures/gateway.mjs";
import { gatewayWith, namesOf } from "../../../../../test/fixtures/limits.mjs";

test("100 links of a result keep their spelling, and further ones name their server", async () => {
  const { api, call } = await gatewayWith({ servers: ["s", "other"] });
  await api("GET", "/tools");
  const uris = namesOf(101).map((name) => `note://${name}`);

  const { body } = await call({ content: uris.map((uri) => ({ type: "resource_link", name: "n", uri })) });

  expect(body.content.map(({ uri }) => uri)).toEqual([...uris.slice(0, 100), "toolyard://s/note://t100"]);
});

test("a rate limit allows its calls in a window, which is 60 s by default", async () => {
  const { api } = await gatewayWith({ settings: { profiles: { default: { rate_limit: { calls: 2 } } } } });
  await api("POST", "/users", { name: "ada" });
  const { token } = (await api("POST", "/tokens", { user: "ada" })).body;
  const call = () => api("POST", "/tools/s__t0/call", {}, token);
  stopDate();

  expect([(await call()).status, (await call()).status]).toEqual([200, 200]);
  vi.advanceTimersByTime(59_999);
  expect(await call()).toMatchObject({
    status: 429,
    body: { detail: expect.stringContaining("2 calls in 60 s"), retryAfter: 1 },
  });
  vi.advanceTimersByTime(1);
  expect((await call()).status).toBe(200);
});

test.each([
  ["a call", "tools/call", 59_999, { status: 200 }],
  ["a call", "tools/call", 60_000, refusal(504, "timed out after 60 s")],
  ["a server's list", "tools/list", 29_999, { status: 200 }],
  ["a server's list", "tools/list", 30_000, refusal(503, "within 30 s (discovery_timeout)")],
])("%s has its default time: %s held for %d ms", async (_what, holds, ms, outcome) => {
  const { call, nextHeld } = await gatewayWith({ holds });
  stopClock(["setTimeout", "clearTimeout"]);
  const calling = call();
  const answer = await nextHeld();

  vi.advanceTimersByTime(ms);
  await setImmediate();
  answer();

  expect(await calling).toMatchObject(outcome);
});
