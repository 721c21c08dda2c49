import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { aroundDeadline, stopClock } from "../../../../../test/fixtures/clock.mjs";
import { ADMIN_TOKEN, inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { serveTools } from "../../../../../test/fixtures/held.mjs";
import { HOUR, withTools } from "../../../../../test/fixtures/limits.mjs";

test.each([["/jobs?limit", 1000]])("%s may be %d", async (query, most) => {
  const { api } = await inProcessGateway();

  expect((await api("GET", `${query}=${most}`)).status).toBe(200);
  expect(await api("GET", `${query}=${most + 1}`)).toEqual(refusal(400, `<=${most}`));
});

const submit = (api, args = {}) => api("POST", "/jobs", { tool: "s__wait", arguments: args });

test("a person submits 50,000 within job_retention", async () => {
  const { api, member, store, listen } = await withTools({ profiles: { default: {} } });
  const ada = await member("ada");
  await store.set("job-submissions:admin", "49999");
  await listen();

  expect((await submit(api)).status).toBe(202);
  expect(await submit(api)).toEqual(refusal(429, "50000 jobs within job_retention"));
  expect((await submit(ada)).status).toBe(202);
});

test("an idempotency key has 255 characters", async () => {
  const { api } = await withTools();
  const keyed = (length) =>
    api("POST", "/jobs", { tool: "s__work" }, ADMIN_TOKEN, { "idempotency-key": "k".repeat(length) });

  expect((await keyed(255)).status).toBe(202);
  expect(await keyed(256)).toEqual(refusal(400, "255 characters"));
});

/** A gateway that runs jobs, on a stopped clock. It looks at a job every 2 s, which `pass` leaps over. */
async function running(definition) {
  const server = await serveTools();
  const { api, listen } = await inProcessGateway({ servers: { s: { url: server.url, ...definition } } });
  stopClock();
  await listen();
  async function ended(id) {
    for (;;) {
      const { body } = await api("GET", `/jobs/${id}`);
      if (body.endedAt) return body;
      await sleep(5);
    }
  }
  return { api, server, ended, pass: (ms) => vi.advanceTimersByTime(ms) };
}

test.each([
  [3600, {}],
  [3601, { timeout: 3601 }],
])(
  "a job runs for %d s on a server with %j, and is kept for a day after its end",
  async (seconds, definition) => {
    const { api, server, ended, pass } = await running(definition);
    const run = async () => ended((await submit(api)).body.id);

    const [early, late] = await aroundDeadline(seconds * 1000, pass, () => server.held(run));

    expect([early.status, late.problem.detail]).toEqual([
      "succeeded",
      expect.stringMatching(new RegExp(`${seconds} s.*job_timeout`)),
    ]);
    pass(24 * HOUR - 1);
    expect((await api("GET", `/jobs/${late.id}`)).status).toBe(200);
    pass(1);
    expect(await api("GET", `/jobs/${late.id}`)).toEqual(refusal(404, "job_retention"));
  },
);

test("a job waits a day for its turn", async () => {
  const { api, server, ended, pass } = await running({ max_concurrency: 1, timeout: 7 * 86_400 });
  async function queueBehindACall() {
    const { answer } = await server.held(() => api("POST", "/tools/s__wait/call", {}));
    const { id } = (await api("POST", "/jobs", { tool: "s__work" })).body;
    return { outcome: ended(id), answer };
  }

  const [early, late] = await aroundDeadline(24 * HOUR, pass, queueBehindACall);

  expect([early.status, late.problem.detail]).toEqual([
    "succeeded",
    expect.stringContaining("86400 s (job_retention)"),
  ]);
});
