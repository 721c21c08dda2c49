// @module-tag extended
import { openRedisStore, sealerOf, sealingContextOf } from "@toolyard/store";
import { expect } from "vitest";
import { cluster, readiness, redisTest } from "../e2e/cluster-harness.ts";
import { fixture, textOf, until } from "../e2e/harness.ts";
import { gated, jobsAt } from "../e2e/jobs-harness.ts";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { SECRET_KEY as OLD, workerKeyOf } from "../support/cluster.mjs";
import { entriesOf } from "../support/store-entries.mjs";

const NEW = "the-new-secret-key-that-is-only-for-the-tests";
const STEPS = { prepare: { "": OLD, _NEXT: NEW }, switch: { "": NEW, _PREVIOUS: OLD }, finish: { "": NEW } };
const COMPLETE = "key rotation is complete";

const variables = (name, keys, convert = String) =>
  Object.fromEntries(
    Object.entries(keys).map(([suffix, key]) => [`TOOLYARD_${name}_KEY${suffix}`, convert(key)]),
  );

redisTest(
  "the keys rotate by rolling restart while no call or job fails, and a skipped step is refused",
  async () => {
    const file = scratch();
    const ledger = fixture("ledger", { args: [file("starts"), file("ledger")], isolation: "shared" });
    const running = await cluster({ servers: { s: ledger, plain: fixture("plain") } });
    const jobs = jobsAt(running);
    const addGateway = (keys) => running.addGateway(variables("SECRET", keys));
    const addWorker = (keys) => running.addWorker([], variables("WORKER", keys, workerKeyOf));
    async function replaceGateway(keys) {
      const gateway = await addGateway(keys);
      await until(async () => (await readiness(gateway)) === 200);
      // As an operator should, it stops a gateway only after the balancer's last requests have reached it.
      const old = running.gateways.shift();
      await Promise.all(rounds);
      await old.stop();
    }
    async function replaceWorker(keys) {
      await addWorker(keys);
      await running.remove(running.workers[0]);
    }
    await running.api("PUT", "/secrets/KEY", { value: "mine" });

    const [sent, submitted, failures, rounds] = [[], [], [], []];
    let isRotating = true;
    async function callAndSubmit() {
      const [id, jobId] = ["call", "job"].map((kind) => `${kind} ${sent.length}`);
      sent.push(id, jobId);
      const reply = await running.call("s__record", { id, ms: 100 });
      if (!reply.content) failures.push(reply);
      submitted.push(await jobs.submit("s__record", { id: jobId, ms: 300 }));
    }
    async function keepCalling(caller) {
      while (isRotating) {
        rounds[caller] = callAndSubmit().catch((error) => failures.push(error));
        await rounds[caller];
      }
    }
    const traffic = Promise.all([0, 1].map(keepCalling));

    try {
      await expect(addGateway(STEPS.switch)).rejects.toThrow("running gateway could not read");
      await replaceGateway(STEPS.prepare);
      await replaceWorker(STEPS.prepare);
      await replaceGateway(STEPS.prepare);
      await expect(addGateway(STEPS.switch)).rejects.toThrow("running worker could not read");
      await replaceWorker(STEPS.prepare);

      // This job starts under the old key, and is collected by a gateway that seals with the new one.
      const tool = gated();
      const long = await jobs.submit("plain__wait", tool.args);
      await tool.started();
      await replaceGateway(STEPS.switch);
      await expect(addGateway(STEPS.finish)).rejects.toThrow("has not finished");
      await expect(addWorker(STEPS.finish)).rejects.toThrow("does not go with");
      await replaceGateway(STEPS.switch);
      tool.open();
      await replaceWorker(STEPS.switch);
      expect(running.log()).not.toContain(COMPLETE);
      await replaceWorker(STEPS.switch);
      await until(() => running.log().includes(COMPLETE));

      await replaceWorker(STEPS.finish);
      await replaceGateway(STEPS.finish);
      await replaceGateway(STEPS.finish);
      await replaceWorker(STEPS.finish);
      expect(textOf((await jobs.ended(long)).result)).toBe("done");
    } finally {
      isRotating = false;
      await traffic;
    }

    for (const id of submitted) expect(await jobs.ended(id)).toMatchObject({ status: "succeeded" });
    console.log(`${sent.length} calls and jobs ran during the rotation`);
    expect(failures).toEqual([]);
    expect(linesOf(file("ledger")).sort()).toEqual(sent.sort());
    expect((await running.api("GET", "/secrets")).body.secrets).toMatchObject([{ name: "KEY" }]);
    expect(running.log()).not.toMatch(/"level":"error"|decrypted/);

    const store = await openRedisStore({ url: running.redis.url, prefix: "toolyard" }, () => {});
    const values = (await entriesOf(store)).map(({ key, value }) => [value, key]);
    for await (const batch of store.scanRecords())
      values.push(...batch.map(({ collection, id, value }) => [value, sealingContextOf(collection, id)]));
    await store.close();
    const openedBy = (key) =>
      values.filter(([value, context]) => sealerOf(key).open(value, context) !== undefined);
    expect(openedBy(OLD)).toEqual([]);
    expect(openedBy(NEW).length).toBeGreaterThan(submitted.length);
  },
  180_000,
);
