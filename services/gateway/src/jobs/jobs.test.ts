import { expect, onTestFinished, test, vi } from "vitest";
import { scratchStore } from "../../../../libs/store/src/scratch.fixture.ts";
import { Custody, HAND_OVERS } from "./custody.ts";
import { Jobs } from "./jobs.ts";

test("a gateway that drains still shows that it runs, and takes no job that is handed over", async () => {
  const store = scratchStore();
  const custody = new Custody(store, "");
  const jobs = new Jobs({}, {}, custody);
  onTestFinished(() => jobs.close());
  await jobs.start();
  await new Promise(setImmediate);
  const sweep = vi.spyOn(custody, "sweep");

  await store.publish(HAND_OVERS, "");
  await new Promise(setImmediate);
  expect(sweep).toHaveBeenCalledOnce();

  jobs.leave();
  await jobs.close();
  expect(await store.publish(HAND_OVERS, "")).toBe(true);
  expect(sweep).toHaveBeenCalledOnce();
});
