import { auditId, BUCKETS } from "@toolyard/store";
import { expect, test } from "vitest";
import { scratchStore } from "../../../../../libs/store/src/scratch.fixture.ts";
import { readUsage } from "./usage.ts";

const [, , { width: DAY }] = BUCKETS;

test("usage says how many calls an earlier release logged without counting them", async () => {
  const { storage } = scratchStore().audit;
  const call = { user: "ada", userId: "1", credential: "", action: "tools/call", server: "s", outcome: "ok" };
  const add = (time) => storage.add([{ ...call, id: auditId(time, 1, 1), time }]);
  await add(Date.now() - 2 * DAY);
  while (await storage.deleteCounters(DAY, Date.now()));
  await add(Date.now());

  const usage = await readUsage(
    { storage, oldest: 0 },
    { by: "server", days: 7, sort: "calls", limit: 5, offset: 0 },
  );

  expect(usage).toMatchObject({ coverage: { uncountedCalls: 1 }, rows: [{ name: "s", calls: 1 }] });
});
