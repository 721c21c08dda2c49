import { MIB } from "@toolyard/base";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchStore } from "../scratch.fixture.ts";
import { StorageQuota } from "./storage-quota.ts";

const HOUR = 3_600_000;
const ada = { person: "ada", pool: "jobs" };

test("charges that come at once, through two gateways, take no more than the quota", async () => {
  const store = scratchStore();
  const quotas = [new StorageQuota(store, 10), new StorageQuota(store, 10)];

  const tries = await Promise.allSettled(
    Array.from({ length: 30 }, (_, at) => quotas[at % 2].charge(ada, MIB, HOUR)),
  );

  expect(tries.filter(({ status }) => status === "fulfilled")).toHaveLength(10);
  expect(tries.at(-1).reason.message).toContain("10 MiB for stored jobs (storage_quota)");
  await quotas[0].charge({ ...ada, person: "bob" }, MIB, HOUR);
  await quotas[0].charge({ ...ada, pool: "sessions" }, MIB, HOUR);
});

test("a charge ends when it is refunded or lapses, and a result may take twice the quota", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const quota = new StorageQuota(scratchStore(), 1);

  await quota.refund(ada, [await quota.charge(ada, MIB, HOUR)]);
  await quota.charge(ada, MIB, HOUR);
  await quota.charge(ada, MIB, HOUR, true);
  await expect(quota.charge(ada, 1, HOUR, true)).rejects.toThrow("2 MiB");
  vi.advanceTimersByTime(HOUR * 1.05);

  await expect(quota.charge(ada, MIB, HOUR)).resolves.toEqual([MIB, expect.any(Number)]);
});
