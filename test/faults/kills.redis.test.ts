import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cluster } from "../e2e/cluster-harness.ts";
import { fixture, isAlive, textOf, until } from "../e2e/harness.ts";
import { jobsAt } from "../e2e/jobs-harness.ts";
import { linesOf, pidsIn, scratch } from "../fixtures/scratch.mjs";

const CALLS = 2000;
const CALLERS = 24;
const SEED = Number(process.env.SEED ?? 1);
/** The faults are injected at equal intervals among the calls. */
const FAULTS = ["worker", "gateway", "redis", "worker", "redis", "gateway", "worker", "gateway", "redis"];
/** The failures that promise that the tool did not run. */
const NOT_RUN = ["unavailable", "overloaded", "state_lost"];

const plan = fc
  .sample(
    fc.record({
      // A fresh process is by far the slowest, so it gets few of the calls.
      server: fc.constantFrom("fresh", ...Array(4).fill("session"), ...Array(15).fill("shared")),
      isJob: fc.constantFrom(true, false, false, false),
      ms: fc.constantFrom(0, 0, 20, 100, 400),
    }),
    { seed: SEED, numRuns: CALLS, unbiased: true },
  )
  .map((call, index) => ({ ...call, id: `call ${index}` }));

test("no call runs twice, no job is lost and no process is left, whatever is killed", async () => {
  const file = scratch();
  const entry = (isolation) => [
    isolation,
    fixture("ledger", { args: [file("starts"), file("ledger")], isolation }),
  ];
  const servers = Object.fromEntries(["fresh", "session", "shared"].map(entry));
  const running = await cluster({ servers }, { fsync: true });
  const jobs = jobsAt(running);
  const waiting = [...plan];

  async function send({ server, isJob, id, ms }) {
    const [tool, args] = [`${server}__record`, { id, ms }];
    if (!isJob) {
      const reply = await running.call(tool, args).catch(() => ({ code: "connection_lost" }));
      return reply.content ? { outcome: "result", text: textOf(reply) } : { outcome: reply.code };
    }
    // As a client should, it submits again under the same key until a reply says that the job is accepted.
    const submit = () =>
      jobs.post({ tool, arguments: args }, id).then(
        ({ status, body }) => status === 202 && body.id,
        () => false,
      );
    return { job: await until(submit, "a job to be accepted") };
  }
  async function keepCalling() {
    for (let call = waiting.shift(); call; call = waiting.shift()) {
      Object.assign(call, await send(call));
      // Otherwise an outage would use up the calls in a moment.
      if (call.outcome === "unavailable") await sleep(250);
    }
  }
  async function injectFault(fault) {
    if (fault === "redis") {
      await running.redis.kill();
      await sleep(300);
      return running.redis.start();
    }
    await running.remove(running[`${fault}s`][0], "SIGKILL");
    await (fault === "worker" ? running.addWorker() : running.addGateway());
  }
  async function keepInjectingFaults() {
    for (const [index, fault] of FAULTS.entries()) {
      await until(
        () => CALLS - waiting.length >= ((index + 1) * CALLS) / (FAULTS.length + 1),
        "more calls",
        60_000,
      );
      expect(waiting.length, "calls still to be made as a fault strikes").toBeGreaterThan(0);
      await injectFault(fault);
    }
  }

  await Promise.all([keepInjectingFaults(), ...Array.from({ length: CALLERS }, keepCalling)]);
  for (const call of plan.filter(({ job }) => job)) {
    const { status, result, problem } = await jobs.ended(call.job);
    Object.assign(call, { outcome: problem?.code ?? status, text: result && textOf(result) });
  }
  await running.stop();

  const ledger = linesOf(file("ledger"));
  const ran = new Set(ledger);
  const tally = {};
  for (const { isJob, outcome } of plan) {
    const key = `${isJob ? "job" : "call"} ${outcome}`;
    tally[key] = (tally[key] ?? 0) + 1;
  }
  console.log(`${ledger.length} executions in ${pidsIn(file("starts")).length} processes`, tally);
  expect(ledger.length).toBe(ran.size);
  expect(plan.filter(({ id, text }) => text !== undefined && (text !== id || !ran.has(id)))).toEqual([]);
  expect(plan.filter(({ id, outcome }) => NOT_RUN.includes(outcome) && ran.has(id))).toEqual([]);
  expect(
    Object.keys(tally).filter(
      (key) =>
        !/^call (result|unavailable|state_lost|outcome_unknown|connection_lost)$|^job (succeeded|interrupted|state_lost)$/.test(
          key,
        ),
    ),
  ).toEqual([]);
  // The faults must have hit calls in flight, and Toolyard must have recovered from them.
  expect(tally["call outcome_unknown"]).toBeGreaterThan(0);
  expect(tally["call result"] + tally["job succeeded"]).toBeGreaterThan(CALLS / 2);
  await expect.poll(() => pidsIn(file("starts")).filter(isAlive)).toEqual([]);
}, 300_000);
