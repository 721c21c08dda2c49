import { expect, test } from "vitest";
import { scratchStore } from "../../../../../libs/store/src/scratch.fixture.ts";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { AuditLog } from "./audit-log.ts";
import { summarise } from "./summary.ts";

const ada = { id: "ada", name: "ada", credential: "ada" };
const call = { action: "tools/call", outcome: "ok" };
const THIRTY_DAYS = 2_592_000_000;

async function entriesOf(audit) {
  const entries = [];
  for await (const entry of audit.read(0)) entries.push(entry);
  return entries;
}

test("50,000 entries wait for the store, and the next is dropped and counted", async () => {
  const audit = new AuditLog(scratchStore(), THIRTY_DAYS);

  for (let count = 0; count < 50_001; count++) audit.record(ada, call);
  await audit.flush();

  const [newest, ...kept] = await entriesOf(audit);
  expect([newest, kept.length]).toMatchObject([{ action: "audit.gap", details: { entries: 1 } }, 50_000]);
  await audit.close();
});

test("an entry is kept for audit.retention", async () => {
  const audit = new AuditLog(scratchStore(), THIRTY_DAYS);
  const pass = stopDate();
  audit.record(ada, call);
  await audit.flush();

  await pass(THIRTY_DAYS - 1);
  expect(await entriesOf(audit)).toHaveLength(1);
  await pass(2);
  expect(await entriesOf(audit)).toEqual([]);
  await audit.close();
});

test.each([
  [100_000, false],
  [100_001, true],
])("a summary of %d entries counts 100,000, and says whether it left any out", async (length, isPartial) => {
  const entries = Array(length).fill({ ...call, time: Date.now() });

  expect(await summarise(entries, 0, () => true)).toMatchObject({ total: { calls: 100_000 }, isPartial });
});
