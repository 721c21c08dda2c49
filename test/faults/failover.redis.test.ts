import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { cluster, readiness } from "../e2e/cluster-harness.ts";
import { fixture, home, textOf, until } from "../e2e/harness.ts";
import { gated, jobsAt } from "../e2e/jobs-harness.ts";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { CAN_REPLICATE, startNode, startProxy, startSentinels } from "../support/replicas.mjs";

const CALLS = 2000;
const CALLERS = 16;
const failoverTest = test.runIf(CAN_REPLICATE);

const clusterOn = (redis, servers, shape) =>
  cluster({ home: Object.assign(home({ servers }), { redis }) }, shape);

failoverTest.each(["killed", "commanded"])(
  "a Sentinel failover repeats no call, and service comes back with nothing restarted: %s",
  async (fault) => {
    const file = scratch();
    const primary = await startNode();
    const replica = await startNode(primary.port);
    const sentinels = await startSentinels(primary);
    const ledger = fixture("ledger", { args: [file("starts"), file("ledger")], isolation: "shared" });
    const running = await clusterOn(sentinels, { s: ledger });
    const jobs = jobsAt(running);
    const plan = Array.from({ length: CALLS }, (_, index) => ({
      id: `call ${index}`,
      isJob: index % 10 === 0,
    }));
    const waiting = [...plan];
    let lastFailureAt = 0;

    async function submit(id) {
      const { status, body } = await jobs.post({ tool: "s__record", arguments: { id, ms: 20 } }, id);
      return status === 202 && body.id;
    }
    async function keepCalling() {
      for (let call = waiting.shift(); call; call = waiting.shift()) {
        if (call.isJob) await until(() => submit(call.id), "a job to be accepted");
        else call.outcome = (await running.call("s__record", { id: call.id, ms: 20 })).code ?? "result";
        if (call.isJob || call.outcome === "result") continue;
        lastFailureAt = Date.now();
        // Otherwise the outage would use up the calls in a moment.
        await sleep(250);
      }
    }
    async function failOver() {
      await until(() => waiting.length < CALLS * 0.8, "the first calls");
      const at = Date.now();
      await (fault === "killed"
        ? primary.kill()
        : sentinels.use((client) => client.sentinel("failover", "main")));
      const hasWorkers = async () =>
        (await replica.use((client) => client.pubsub("NUMSUB", "toolyard:work:workers@0")))[1] === 2;
      await until(hasWorkers, "both workers to reach the new primary");
      for (const gateway of running.gateways) {
        const job = await until(
          async () =>
            (
              await jobsAt(gateway).post(
                { tool: "s__record", arguments: { id: gateway.url, ms: 0 } },
                gateway.url,
              )
            ).body.id,
        );
        await jobs.ended(job);
      }
      return { at, backAt: Date.now() };
    }

    const [{ at, backAt }] = await Promise.all([failOver(), ...Array.from({ length: CALLERS }, keepCalling)]);
    // A job that the failover lost is accepted again under its key, which must not run it a second time.
    for (const call of plan.filter(({ isJob }) => isJob)) call.job = await submit(call.id);
    for (const call of plan.filter(({ isJob }) => isJob)) call.outcome = (await jobs.ended(call.job)).status;

    const recorded = linesOf(file("ledger"));
    const ran = new Set(recorded);
    const downMs = Math.max(backAt, lastFailureAt) - at;
    const tally = {};
    for (const { outcome } of plan) tally[outcome] = (tally[outcome] ?? 0) + 1;
    console.log(`${recorded.length} executions, and service was back after ${downMs} ms`, tally);
    expect(recorded.length).toBe(ran.size);
    expect(plan.filter(({ id, outcome }) => /result|succeeded/.test(outcome) && !ran.has(id))).toEqual([]);
    expect(plan.filter(({ id, outcome }) => outcome === "unavailable" && ran.has(id))).toEqual([]);
    expect(tally.result).toBeGreaterThan(CALLS / 2);
    expect(running.processes.filter(({ hasExited }) => hasExited)).toEqual([]);
    expect(running.log()).not.toMatch(/"level":"error"|password/);
  },
  120_000,
);

failoverTest(
  "idle processes are unready on a replica or a full Redis, and follow their address to the new primary",
  async () => {
    const primary = await startNode();
    const replica = await startNode(primary.port);
    const address = await startProxy(primary.port);
    const shape = { gateways: 1, workers: 1, workerArgs: ["--port", "0"] };
    const running = await clusterOn(address, { s: fixture("plain") }, shape);
    const worker = { url: (await running.workers[0].printed(/probes are on (\S+)/))[1] };
    const services = () => Promise.all([...running.gateways, worker].map(readiness));
    await running.call("s__echo");

    await replica.use((client) => client.replicaof("NO", "ONE"));
    await primary.use((client) => client.replicaof("127.0.0.1", replica.port));
    // Nothing is asked of Toolyard here, so each of its connections must notice by itself.
    await until(
      async () =>
        !/cmd=(?!client|info|hello|NULL)/.test(
          await primary.use((client) => client.client("LIST", "TYPE", "normal")),
        ),
    );
    await until(async () => (await primary.use((client) => client.pubsub("CHANNELS"))).length === 0);
    expect(await services()).toEqual([503, 503]);

    address.target = replica.port;
    await expect.poll(services).toEqual([200, 200]);
    await expect.poll(() => running.call("s__echo")).toHaveProperty("content");

    await replica.use((client) => client.config("SET", "maxmemory", "1"));
    expect(await services()).toEqual([503, 503]);
    await replica.use((client) => client.config("SET", "maxmemory", "0"));
    expect(await services()).toEqual([200, 200]);
  },
);

failoverTest.each(["lags", "has been promoted"])(
  "a job does not run twice on a replica that %s",
  async (state) => {
    const primary = await startNode();
    const link = await startProxy(primary.port);
    const replica = await startNode(link.port);
    const address = await startProxy(primary.port);
    const running = await clusterOn(address, { s: fixture("plain") }, { gateways: 2, workers: 1 });
    const [first, second] = running.gateways;
    let jobs = jobsAt(first);
    const tool = gated();
    const submit = async () => (await jobs.post({ tool: "s__wait", arguments: tool.args }, "once")).body.id;
    const promote = () => replica.use((client) => client.replicaof("NO", "ONE"));
    const waits = async () =>
      /cmdstat_wait:calls=(\d+)/.exec(await primary.use((client) => client.info("commandstats")))?.[1];
    expect(await jobs.ended(await jobs.submit("s__echo"))).toMatchObject({ status: "succeeded" });
    const before = Number(await waits());

    await (state === "lags" ? link.hold() : promote());
    await submit();
    await until(
      async () => tool.runs().length > 0 || (await waits()) > before + 1,
      "a second try to start the job",
    );
    // A gateway that still follows the job would hide the loss of its record.
    await running.remove(first, "SIGKILL");
    jobs = jobsAt(second);
    await promote();
    address.target = replica.port;
    await primary.kill();
    tool.open();

    expect(textOf((await jobs.ended(await until(submit))).result)).toBe("done");
    expect(tool.runs()).toHaveLength(1);
  },
);
