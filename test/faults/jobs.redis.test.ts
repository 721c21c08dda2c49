import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { cluster, redisTest, workerOf } from "../e2e/cluster-harness.ts";
import { fixture, isAlive, textOf, until } from "../e2e/harness.ts";
import { gated, jobsAt } from "../e2e/jobs-harness.ts";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { serveSdk2Http } from "../fixtures/sdk-http.mjs";

const servers = { s: fixture("plain") };

async function runningJob(shape = {}, options = {}) {
  const running = await cluster({ servers, ...options }, shape);
  const jobs = jobsAt(running);
  const tool = gated();
  const id = await jobs.submit("s__wait", tool.args);
  return { running, jobs, tool, id, pid: await tool.started() };
}

redisTest.each(["SIGTERM", "SIGKILL"])(
  "a job ends on its worker with no gateway, after their %s",
  async (signal) => {
    const { running, jobs, tool, id, pid } = await runningJob({}, { settings: { drain_timeout: 3600 } });

    await Promise.all([...running.gateways].map((gateway) => running.remove(gateway, signal)));
    tool.open();
    await expect.poll(() => isAlive(pid)).toBe(false);
    await running.addGateway();

    const job = await jobs.ended(id);
    expect([job.status, textOf(job.result), job.progress.progress, tool.runs()]).toEqual([
      "succeeded",
      "done",
      1,
      [pid],
    ]);
    await expect.poll(() => running.redis.use((redis) => redis.keys("toolyard:work:outcome:*"))).toEqual([]);
  },
);

redisTest("a job that is cancelled after its gateway was killed is stopped on its worker", async () => {
  const { running, jobs, id, pid } = await runningJob({ gateways: 1 });
  await running.remove(running.gateways[0], "SIGKILL");
  await running.addGateway();

  expect((await jobs.cancel(id)).body.status).toBe("cancelled");

  await expect.poll(() => isAlive(pid)).toBe(false);
});

redisTest("a job that ends while Redis is down has its result afterwards", async () => {
  const { running, jobs, tool, id, pid } = await runningJob({ fsync: true });

  await running.redis.kill();
  tool.open();
  await expect.poll(() => isAlive(pid)).toBe(false);
  await running.redis.start();

  expect([textOf((await jobs.ended(id)).result), tool.runs()]).toEqual(["done", [pid]]);
});

redisTest("a job whose worker is killed is interrupted, and not run again", async () => {
  const { running, jobs, tool, id, pid } = await runningJob();

  await running.remove(workerOf(running, pid), "SIGKILL");

  expect(await jobs.ended(id)).toMatchObject({ status: "interrupted" });
  expect(tool.runs()).toEqual([pid]);
});

redisTest("a job waits while there is no worker", async () => {
  const running = await cluster({ servers }, { workers: 1 });
  const jobs = jobsAt(running);
  await running.remove(running.workers[0]);
  const id = await jobs.submit("s__echo");
  expect(await running.call("s__echo")).toMatchObject({ code: "unavailable" });
  expect((await jobs.get(id)).status).toBe("queued");

  await running.addWorker();

  expect((await jobs.ended(id)).status).toBe("succeeded");
});

redisTest("a gateway's own job outlasts an outage that outlasts its lease", async () => {
  const running = await cluster(
    { servers: { remote: { url: (await serveSdk2Http()).url } } },
    { workers: 0, fsync: true },
  );
  const jobs = jobsAt(running);
  const file = scratch();
  const id = await jobs.submit("remote__wait", { logFile: file("log"), gate: file("gate") });
  await until(() => linesOf(file("log"))[0]);

  await running.redis.kill();
  // These are the lease's length, and the time that another gateway allows for its renewal.
  await sleep(6000);
  await running.redis.start();
  await sleep(6000);
  writeFileSync(file("gate"), "");

  expect([(await jobs.ended(id)).status, linesOf(file("log"))]).toEqual(["succeeded", ["started"]]);
});
