import { expect } from "vitest";
import { cluster, readiness, redisTest } from "../e2e/cluster-harness.ts";
import { fixture, isAlive, openWire, textOf } from "../e2e/harness.ts";
import { gated, jobsAt } from "../e2e/jobs-harness.ts";
import { openListener, showcase } from "../e2e/pairings.ts";
import { serveSdk2Http } from "../fixtures/sdk-http.mjs";

redisTest("while Redis is down only what needs it is refused, and then everything resumes", async () => {
  const servers = {
    show: await showcase("show", { isolation: "shared" }),
    s: fixture("plain"),
    remote: { url: (await serveSdk2Http()).url },
  };
  const running = await cluster({ servers }, { workers: 1, workerArgs: ["--port", "0"], fsync: true });
  const worker = { url: (await running.workers[0].printed(/probes are on (\S+)/))[1] };
  const services = () => Promise.all([...running.gateways, worker].map(readiness));
  const listeners = await Promise.all(
    ["legacy", "modern"].map((era) => openListener(era, `${running.url}/mcp`, ["note://readme"])),
  );
  const tool = gated();
  const cut = running.call("s__wait", tool.args);
  const pid = await tool.started();
  expect(await services()).toEqual([200, 200, 200]);

  await running.redis.kill();

  await expect.poll(services).toEqual([503, 503, 503]);
  const refusal = { status: 503, detail: expect.stringContaining("Redis cannot be reached") };
  expect(await running.call("s__echo")).toMatchObject(refusal);
  expect((await jobsAt(running).post({ tool: "s__echo" })).body).toMatchObject(refusal);
  await expect(
    openWire("legacy", `${running.url}/mcp`).then((wire) => wire.initializeResult),
  ).resolves.toBeUndefined();
  expect(textOf(await running.call("remote__echo"))).toBe("{}");
  expect(await cut).toMatchObject({ code: "outcome_unknown" });
  await expect.poll(() => isAlive(pid)).toBe(false);

  await running.redis.start();

  await expect.poll(services).toEqual([200, 200, 200]);
  await expect.poll(() => running.call("s__echo")).toHaveProperty("content");
  for (const { received, wire } of listeners) {
    // The first notification says that others may have been missed.
    await expect.poll(() => received.length).toBeGreaterThan(0);
    const before = received.length;
    await expect
      .poll(() => wire.call("show__touch", { uri: "note://readme" }).then(() => received.length))
      .toBeGreaterThan(before);
  }
  expect(tool.runs()).toEqual([pid]);
  expect(running.log()).not.toMatch(/"level":"error"|password/);
});

redisTest("a Redis that goes silent is given up on, and used again when it wakes", async () => {
  const running = await cluster(
    { servers: { s: fixture("plain", { timeout: 600 }) } },
    { gateways: 1, workers: 1 },
  );
  const tool = gated();

  await running.redis.signal("SIGSTOP");
  expect(await running.call("s__wait", tool.args)).toMatchObject({ code: "unavailable" });
  expect(await readiness(running)).toBe(503);
  await running.redis.signal("SIGCONT");

  await expect.poll(() => running.call("s__echo")).toHaveProperty("content");
  expect(tool.runs()).toEqual([]);
});

redisTest("a call whose ticket Redis lost is queued again, and runs once", async () => {
  const running = await cluster(
    { servers: { s: fixture("plain", { max_concurrency: 1 }) } },
    { gateways: 3, workers: 1 },
  );
  const tool = gated();
  // A gateway queues no more tickets than there are slots, so each call goes to another gateway.
  const calls = running.gateways.map((gateway) => gateway.call("s__wait", tool.args));
  await tool.started();
  const queued = () => running.redis.use((redis) => redis.keys("toolyard:work:queue:*:wait"));
  await expect.poll(queued).toHaveLength(1);

  await running.redis.use(async (redis) => redis.del(await redis.keys("toolyard:work:queue:*")));
  tool.open();

  expect((await Promise.all(calls)).map(textOf)).toEqual(["done", "done", "done"]);
  expect(tool.runs()).toHaveLength(3);
});

redisTest("SIGTERM ends both services while Redis is down", async () => {
  const running = await cluster({ servers: { s: fixture("plain") } }, { gateways: 1, workers: 1 });
  await running.call("s__echo");

  await running.redis.kill();

  expect(await Promise.all(running.processes.map((each) => each.stop()))).toEqual([0, 0]);
});
