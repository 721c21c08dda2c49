import { expect, test } from "vitest";
import { cluster, readiness } from "../e2e/cluster-harness.ts";
import { fixture, home, openWire, textOf, until } from "../e2e/harness.ts";
import { jobsAt } from "../e2e/jobs-harness.ts";
import { member, OPEN } from "../e2e/team-harness.ts";
import { textOfSize } from "../support/abuses.mjs";
import { startRedis } from "../support/redis.mjs";

const MIB = 2 ** 20;
const servers = { s: fixture("heavy", { isolation: "shared" }) };
const ONE_OF_EACH = { gateways: 1, workers: 1 };

async function onSmallRedis(settings = {}) {
  const user = home({ servers, settings: { ...OPEN, ...settings } });
  user.redis = await startRedis({ settings: ["--maxmemory", "40mb"] });
  return cluster({ home: user }, ONE_OF_EACH);
}

/** A new gateway is unready until it has its servers' lists. */
async function addReadyGateway(running) {
  const gateway = await running.addGateway();
  await expect.poll(() => readiness(gateway)).toBe(200);
}

/** Runs jobs with results of that size until one is refused, and resolves with the reason. */
async function fillWithJobs(jobs, size = MIB) {
  for (let count = 0; count < 60; count++) {
    const { status, body } = await jobs.post({ tool: "s__repeat", arguments: textOfSize(size) });
    if (status !== 202) return `${status} ${body.detail}`;
    expect((await jobs.ended(body.id)).status).toBe("succeeded");
  }
}

test("a member's jobs stop at their quota, a colleague's go on, and deleting them makes room", async () => {
  const running = await onSmallRedis();
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  const [adas, bobs] = [ada, bob].map(({ token }) => jobsAt(running, token));

  expect(await fillWithJobs(adas)).toMatch(/^429 .* 5 MiB for stored jobs \(storage_quota\)/);

  expect((await bobs.ended(await bobs.submit("s__sleep"))).status).toBe("succeeded");
  await openWire("legacy", `${running.url}/mcp`, { token: ada.token });
  expect((await ada.api("POST", "/jobs/delete", { all: true })).body).toEqual({ jobs: 4 });
  expect((await adas.ended(await adas.submit("s__sleep"))).status).toBe("succeeded");
  expect((await bobs.list()).jobs).toHaveLength(1);
  await expect.poll(() => running.redis.use((redis) => redis.keys("*piece*"))).toEqual([]);
});

test("a result that is larger than the store fails its job, and leaves nothing behind", async () => {
  const running = await onSmallRedis();
  const jobs = jobsAt(running);

  const { problem } = await jobs.ended(await jobs.submit("s__repeat", textOfSize(50 * MIB)));

  expect(problem).toMatchObject({ code: "result_dropped", detail: expect.stringContaining("70% of 40 MiB") });
  expect(await running.redis.use((redis) => redis.keys("*piece*"))).toEqual([]);
  expect(textOf(await running.call("s__repeat", textOfSize(50 * MIB)))).toHaveLength(50 * MIB);
});

test("with no quota in the way, jobs stop before Redis is full, and calls and administration go on", async () => {
  const running = await onSmallRedis({ storage_quota: 1000 });
  const ada = await member(running, "ada");

  // A result of over 1 MiB would be dropped at the same point at which new jobs are refused.
  expect(await fillWithJobs(jobsAt(running, ada.token), MIB - 1024)).toMatch(/^429 .* 70% of 40 MiB/);

  const wire = await openWire("legacy", `${running.url}/mcp`, { token: ada.token });
  expect(textOf(await wire.call("s__sleep"))).toBe("done");
  await addReadyGateway(running);
  expect((await running.api("DELETE", "/users/ada")).status).toBe(204);
  expect((await running.api("POST", "/jobs/delete", { user: "ada" })).body.jobs).toBeGreaterThan(10);
  await jobsAt(running).submit("s__sleep");
});

test("as Redis fills, members' calls stop before an admin's do, and the probe and the metrics say so", async () => {
  const running = await onSmallRedis();
  const ada = await member(running, "ada");
  const leaveFree = (bytes) =>
    running.redis.use(async (redis) => {
      const used = Number(/used_memory:(\d+)/.exec(await redis.info("memory"))[1]);
      await redis.config("SET", "maxmemory", String(used + bytes));
    });
  await running.redis.use((redis) => redis.setrange("filler", 30 * MIB, "x"));
  await ada.call("s__sleep");

  await leaveFree(1200 * 1024);
  await expect.poll(async () => (await ada.call("s__sleep")).detail).toContain("over 95% full");
  expect(textOf(await running.call("s__sleep"))).toBe("done");
  expect(await running.metrics()).toMatch(/store_up 1\n.*store_used_ratio 0\.9/s);

  await leaveFree(-MIB);
  expect(await readiness(running)).toBe(503);
  expect(await running.metrics()).toContain("store_up 0\n");
});

test("after Redis restarts empty, the running gateway keeps it from one with another key", async () => {
  const running = await cluster({ servers }, ONE_OF_EACH);
  const [gateway] = running.gateways;
  const wrong = { TOOLYARD_SECRET_KEY: "another-secret-key-that-is-for-the-tests" };
  const marks = () =>
    running.redis.use((redis) =>
      redis.exists("toolyard.format", "toolyard:key-check", "toolyard:work:key-check"),
    );
  const restart = () => running.redis.kill().then(running.redis.start);

  await restart();
  await until(async () => (await marks()) === 3, "the marks to be restored");
  await expect(running.addGateway(wrong)).rejects.toThrow("TOOLYARD_SECRET_KEY is not the key");

  // This time the other gateway gets there first.
  for (const { child } of [gateway, ...running.workers]) child.kill("SIGSTOP");
  await restart();
  const intruder = await running.addGateway(wrong).finally(() => gateway.child.kill("SIGCONT"));
  running.workers[0].child.kill("SIGCONT");
  await until(() => intruder.hasExited, "the other gateway to exit");
  await intruder.exited;

  expect(intruder.stderr).toContain("TOOLYARD_SECRET_KEY is not the key");
  await addReadyGateway(running);
  await until(() => running.addWorker().catch(() => false), "a worker to be let in");
  expect(gateway.hasExited).toBe(false);
});
