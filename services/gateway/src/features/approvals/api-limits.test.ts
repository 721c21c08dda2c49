import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { aroundDeadline, stopClock } from "../../../../../test/fixtures/clock.mjs";
import { inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { withTools } from "../../../../../test/fixtures/limits.mjs";

test.each([["/approvals?limit", 200]])("%s may be %d", async (query, most) => {
  const { api } = await inProcessGateway();

  expect((await api("GET", `${query}=${most}`)).status).toBe(200);
  expect(await api("GET", `${query}=${most + 1}`)).toEqual(refusal(400, `<=${most}`));
});

/** `start` makes a call, and resolves once it waits for approval. */
async function marked() {
  const { api } = await withTools({ profiles: { marked: { approval: { "s/*": "prompt" } } } });
  const { token } = (await api("POST", "/tokens", { profile: "marked" })).body;
  return async function start() {
    const outcome = api("POST", "/tools/s__work/call", {}, token);
    for (;;) {
      await sleep(5);
      const [pending] = (await api("GET", "/approvals")).body.approvals;
      const decide = (verb, body) => api("POST", `/approvals/${pending.id}/${verb}`, body);
      if (pending) return { outcome, decide, answer: () => decide("approve", {}) };
    }
  };
}

test("a call waits 600 s for an approval", async () => {
  const start = await marked();

  expect(await aroundDeadline(600_000, stopClock(), start)).toEqual([
    { status: 200, body: expect.objectContaining({ content: [] }) },
    refusal(403, "expired"),
  ]);
});

test("a decision's reason has 1,000 characters", async () => {
  const start = await marked();
  const { outcome, decide } = await start();
  const reason = "x".repeat(1000);

  expect(await decide("deny", { reason: `${reason}x` })).toEqual(refusal(400, "1000 characters"));
  expect((await decide("deny", { reason })).status).toBe(200);
  expect(await outcome).toEqual(refusal(403, reason));
});
