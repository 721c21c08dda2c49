import { createLogger, Metrics } from "@toolyard/telemetry";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchStore } from "../../../../../libs/store/src/scratch.fixture.ts";
import { AuditWriter } from "./writer.ts";

const ada = { id: "ada", name: "ada", credential: "token:1" };
const call = { action: "tools/call", outcome: "ok" };

function openWriter() {
  const store = scratchStore();
  const { journal } = store.audit;
  const log = createLogger("silent", false);
  const writer = new AuditWriter({ journal, deliver: async () => {}, log, metrics: new Metrics() });
  onTestFinished(() => writer.close());
  async function takeOutbox() {
    const entries = [];
    for (let batch = await journal.oldestBatch(); batch; batch = await journal.oldestBatch()) {
      entries.push(...batch.entries);
      await batch.remove();
    }
    return entries;
  }
  return { store, journal, writer, takeOutbox };
}

test("50,000 entries wait for the store, and the next is dropped and counted", async () => {
  const { writer, takeOutbox } = openWriter();

  for (let count = 0; count < 50_001; count++) writer.record(ada, call);
  await writer.flush();

  const entries = await takeOutbox();
  expect([entries.pop(), entries.length]).toMatchObject([
    { action: "audit.gap", details: { entries: 1 } },
    50_000,
  ]);
});

test("calls that start together share one write, and only those still running are recovered", async () => {
  const { writer, journal, takeOutbox } = openWriter();
  const writes = vi.spyOn(journal, "addRunning");

  const [end] = await Promise.all(["ends", "runs"].map((subject) => writer.begin(ada, { ...call, subject })));
  writer.record(ada, { ...call, subject: "ends" });
  end();
  await writer.flush();
  await journal.recover(0);

  expect(writes).toHaveBeenCalledOnce();
  expect(await takeOutbox()).toMatchObject([
    { subject: "ends", outcome: "ok" },
    { subject: "runs", outcome: "outcome_unknown" },
  ]);
});

test("with no journal a call is refused, unless it has a start-up token", async () => {
  const { writer, store } = openWriter();
  await store.close();

  await expect(writer.begin(ada, call)).rejects.toThrow("nothing was run");
  await expect(writer.begin({ ...ada, credential: "client" }, call)).resolves.toBeTypeOf("function");
});
