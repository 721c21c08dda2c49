import { createSealer } from "@toolyard/store";
import { expect, test } from "vitest";
import { scratchStore } from "../../../../../libs/store/src/scratch.fixture.ts";
import { JobRecords } from "./records.ts";

test("a job that was sealed with a former key does not keep the others from being listed", async () => {
  const store = scratchStore();
  const [former, current] = [1, 2].map(
    (fill) => new JobRecords(store, createSealer(Buffer.alloc(32, fill)), 60_000),
  );
  await former.create({ id: "old" }, {});
  await current.create({ id: "new" }, {});

  expect(await current.all()).toEqual([{ id: "new" }]);
});
