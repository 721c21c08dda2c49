import { expect, onTestFinished, test, vi } from "vitest";
import { scratchStore } from "../../../../../../libs/store/src/scratch.fixture.ts";
import { Jobs } from "./jobs.ts";
import { HANDOVER_CHANNEL, JobLeases } from "./leases.ts";

test("a gateway that drains still shows that it runs, and takes no job that is handed over", async () => {
  const store = scratchStore();
  const leases = new JobLeases(store, "");
  const jobs = new Jobs({ leases });
  onTestFinished(() => jobs.close());
  await jobs.start();
  await new Promise(setImmediate);
  const sweep = vi.spyOn(leases, "sweep");

  await store.publish(HANDOVER_CHANNEL, "");
  await new Promise(setImmediate);
  expect(sweep).toHaveBeenCalledOnce();

  jobs.drain();
  await jobs.close();
  expect(await store.publish(HANDOVER_CHANNEL, "")).toBe(true);
  expect(sweep).toHaveBeenCalledOnce();
});
