import { expect } from "vitest";
import { cluster, redisTest, workerOf } from "../e2e/cluster-harness.ts";
import { fixture, isAlive, openWire, reference, textOf, until } from "../e2e/harness.ts";
import { gated } from "../e2e/jobs-harness.ts";
import { openListener } from "../e2e/pairings.ts";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { serveSdk1Http } from "../fixtures/sdk-http.mjs";

const servers = { s: fixture("plain"), resident: fixture("plain", { isolation: "shared" }) };
const pidOf = async ({ call }, server) => Number(textOf(await call(`${server}__pid`)));

redisTest(
  "A5: a session begun on one replica is listed on a second, and called on a third once the first is gone",
  async () => {
    const running = await cluster(
      { servers: { s: fixture("plain", { isolation: "session" }) } },
      { gateways: 3 },
    );
    const [a, b, c] = running.gateways;
    const onA = await openWire("legacy", `${a.url}/mcp`);
    const session = onA.headers["mcp-session-id"];
    await onA.call("s__set", { value: "kept" });

    expect(await (await openWire("legacy", `${b.url}/mcp`, { session })).tools()).toContainEqual(
      expect.objectContaining({ name: "s__get" }),
    );
    await running.remove(a, "SIGKILL");

    expect(textOf(await (await openWire("legacy", `${c.url}/mcp`, { session })).call("s__get"))).toBe("kept");
  },
);

redisTest(
  "calls are spread over the workers, whose variables they get, and a gateway starts no process",
  async () => {
    const resident = fixture("plain", { isolation: "shared", env: { WHO: `\${WHO}` } });
    const running = await cluster({ servers: { resident } }, { workers: 0 });
    await Promise.all(["one", "two"].map((WHO) => running.addWorker([], { WHO })));
    const seen = new Set();

    await expect
      .poll(async () =>
        [...seen.add(JSON.parse(textOf(await running.call("resident__surroundings"))).env.WHO)].sort(),
      )
      .toEqual(["one", "two"]);
    expect(running.workers).toContain(workerOf(running, await pidOf(running, "resident")));
  },
);

redisTest(
  "a pool's server runs only on its workers, and with none a call is refused and says so",
  async () => {
    const running = await cluster({
      servers: { ...servers, files: fixture("plain", { pool: "files", isolation: "shared" }) },
    });
    const refusal = { code: "unavailable", detail: expect.stringMatching(/No worker.*--pool files/) };
    expect(await running.call("files__pid")).toMatchObject(refusal);

    const own = await running.addWorker(["--pool", "files"]);
    await expect
      .poll(() => Promise.all(running.gateways.map(({ server }) => server("files"))))
      .toMatchObject([{ state: "ready" }, { state: "ready" }]);
    for (let turn = 0; turn < 4; turn++) {
      expect(workerOf(running, await pidOf(running, "files"))).toBe(own);
      expect(workerOf(running, await pidOf(running, "resident"))).not.toBe(own);
    }

    await running.remove(own);
    expect(await running.call("files__pid")).toMatchObject(refusal);
  },
);

redisTest(
  "a well-known server that keeps files draws a warning while it is spread over workers",
  async () => {
    const running = await cluster(
      { servers: { memory: reference("memory"), s: servers.s } },
      { gateways: 1 },
    );
    const warnings = async (name) => (await running.server(name)).warnings;

    await expect.poll(() => warnings("memory")).toEqual([expect.stringContaining('"pool"')]);
    expect(running.log()).toContain("keeps files on disk");
    expect(await warnings("s")).toEqual([]);
    await running.remove(running.workers[0]);
    await expect.poll(() => warnings("memory")).toEqual([]);
  },
);

redisTest("a flooded server leaves room for the others", async () => {
  const { call } = await cluster({ servers }, { workers: 1, workerArgs: ["--concurrency", "4"] });
  const tool = gated();
  const flood = Array.from({ length: 40 }, () => call("resident__wait", tool.args));
  await tool.started(3);

  expect(textOf(await call("s__echo"))).toBe("{}");

  expect(tool.runs()).toHaveLength(3);
  tool.open();
  expect((await Promise.all(flood)).map(textOf)).toEqual(Array(40).fill("done"));
});

redisTest("a call with no ticket does not bypass a worker's concurrency", async () => {
  const { call, redis } = await cluster(
    { servers: { ...servers, other: servers.resident } },
    { gateways: 1, workers: 1, workerArgs: ["--concurrency", "1"] },
  );
  const [blocking, next] = [gated(), gated()];
  // These calls start the servers.
  for (const server of ["other", "resident"]) await call(`${server}__echo`);

  const calls = [call("resident__wait", blocking.args)];
  await blocking.started();
  calls.push(call("other__wait", next.args));

  await expect.poll(() => redis.use((client) => client.keys("toolyard:work:queue:*:active"))).toHaveLength(1);
  expect(next.runs()).toEqual([]);
  blocking.open();
  next.open();
  expect((await Promise.all(calls)).map(textOf)).toEqual(["done", "done"]);
  expect(next.runs()).toHaveLength(1);
});

redisTest(
  "the call after a worker's death goes to another, though the gateway has only just heard from the dead one",
  async () => {
    const running = await cluster({ servers }, { gateways: 1 });
    const pid = await pidOf(running, "resident");

    await running.remove(workerOf(running, pid), "SIGKILL");

    // The workers take turns, so one of these is first sent to the dead one.
    for (let turn = 0; turn < 2; turn++)
      expect(workerOf(running, await pidOf(running, "resident"))).toBe(running.workers[0]);
  },
);

redisTest("a call whose deadline passes in the queue never runs", async () => {
  const hasty = fixture("plain", { timeout: 1.5 });
  const { call, redis } = await cluster(
    { servers: { ...servers, hasty } },
    { workers: 1, workerArgs: ["--concurrency", "1"] },
  );
  const [blocking, late] = [gated(), gated()];
  const blocked = call("resident__wait", blocking.args);
  await blocking.started();

  expect(await call("hasty__wait", late.args)).toMatchObject({ code: "timeout" });

  await expect.poll(() => redis.use((client) => client.keys("toolyard:work:queue:*:wait"))).toEqual([]);
  blocking.open();
  await blocked;
  await expect.poll(() => call("hasty__echo")).toHaveProperty("content");
  expect(late.runs()).toEqual([]);
});

redisTest.each(["SIGKILL", "SIGSTOP"])(
  "a worker's %s in mid-call gives outcome_unknown, and no second run",
  async (signal) => {
    const running = await cluster({ servers: { s: fixture("plain", { timeout: 15 }) } });
    const tool = gated();
    const call = running.call("s__wait", tool.args);
    const pid = await tool.started();
    const worker = workerOf(running, pid);

    worker.child.kill(signal);

    // If the gateway did not notice the loss within 15 s, the call would time out instead.
    const problem = await call;
    await running.remove(worker, "SIGKILL");
    expect(problem).toMatchObject({ status: 502, code: "outcome_unknown" });
    await expect.poll(() => isAlive(pid)).toBe(false);
    expect(textOf(await running.call("s__echo"))).toBe("{}");
    expect(tool.runs()).toEqual([pid]);
  },
);

redisTest("a killed gateway's call is stopped on its worker", async () => {
  const running = await cluster({ servers });
  const tool = gated();
  running.gateways[0].call("s__wait", tool.args).catch(() => {});
  const pid = await tool.started();

  await running.remove(running.gateways[0], "SIGKILL");

  await expect.poll(() => isAlive(pid)).toBe(false);
});

redisTest("when a session's worker dies, its caller is told once that the state is gone", async () => {
  const running = await cluster({ servers: { s: fixture("plain", { isolation: "session" }) } });
  await running.call("s__set", { value: 1 });

  await running.remove(workerOf(running, await pidOf(running, "s")), "SIGKILL");

  expect(await running.call("s__get")).toMatchObject({ status: 410, code: "state_lost" });
  expect(textOf(await running.call("s__get"))).toBe("null");
});

redisTest("what a session's server logs between calls reaches the session's stream once", async () => {
  const running = await cluster({ servers: { s: fixture("late-log", { isolation: "session" }) } });
  const { wire, received } = await openListener("legacy", `${running.url}/mcp`);

  for (const count of [1, 2]) {
    await wire.call("s__log_later", { count });
    await expect.poll(() => received.map(({ params }) => params.data)).toEqual([1, 2].slice(0, count));
  }
});

redisTest("a rolling restart of everything fails no call, running or new", async () => {
  // The slow calls must outlast the start of four processes, however busy the machine is.
  const running = await cluster({ servers, settings: { drain_timeout: 110 } });
  const tool = gated();
  const slow = Array.from({ length: 4 }, () => running.call("s__wait", tool.args));
  await tool.started(4);
  const replies = [];
  let isRolling = true;
  async function keepCalling() {
    while (isRolling) replies.push(await running.call("resident__echo"));
  }
  const callers = [keepCalling(), keepCalling()];

  const exits = [];
  for (const old of [...running.workers, ...running.gateways]) {
    await (running.workers.includes(old) ? running.addWorker() : running.addGateway());
    exits.push(running.remove(old));
    await old.printed(/stopping/);
  }
  tool.open();

  expect(await Promise.all(exits)).toEqual([0, 0, 0, 0]);
  isRolling = false;
  await Promise.all(callers);
  expect((await Promise.all(slow)).map(textOf)).toEqual(Array(4).fill("done"));
  expect(new Set(replies.map(textOf))).toEqual(new Set(["{}"]));
});

redisTest("a stopping worker stays until the large result of a call with no ticket is fetched", async () => {
  const running = await cluster({ servers }, { gateways: 1, workers: 1 });
  const [worker] = running.workers;
  const tool = gated();
  const call = running.call("resident__wait", { ...tool.args, length: 8_000_000 });
  await tool.started();

  const stopped = running.remove(worker);
  await worker.printed(/stopping/);
  tool.open();

  expect(textOf(await call)).toHaveLength(8_000_000);
  expect(await stopped).toBe(0);
});

redisTest("a call that outlasts its worker's drain ends as interrupted", async () => {
  const running = await cluster({ servers, settings: { drain_timeout: 0.2 } }, { gateways: 1, workers: 1 });
  const tool = gated();
  const call = running.call("s__wait", tool.args);
  const pid = await tool.started();

  expect(await running.remove(running.workers[0])).toBe(0);

  expect(await call).toMatchObject({ code: "interrupted" });
  expect(isAlive(pid)).toBe(false);
});

redisTest(
  "a session with an HTTP server stays on one gateway, which lets others' calls end before it stops",
  async () => {
    const logFile = scratch()("log");
    const remote = await serveSdk1Http();
    const running = await cluster(
      { servers: { s: { url: remote.url, isolation: "session" } } },
      { workers: 0 },
    );
    const [holder, other] = running.gateways;
    const first = textOf(await holder.call("s__connection"));
    expect(textOf(await other.call("s__connection"))).toBe(first);
    const tool = gated();
    const passedOn = other.call("s__wait", { logFile, gate: tool.args.gate });
    await until(() => linesOf(logFile)[0]);

    const stopped = running.remove(holder);
    await holder.printed(/stopping/);
    tool.open();

    expect([textOf(await passedOn), await stopped]).toEqual(["done", 0]);
    expect(await other.call("s__connection")).toMatchObject({ code: "state_lost" });
    expect(textOf(await other.call("s__connection"))).not.toBe(first);
  },
);
