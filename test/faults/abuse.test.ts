import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { inEachMode } from "../e2e/harness.ts";
import { ABUSES, runAbuse, startForAbuse } from "../support/abuses.mjs";

inEachMode("one member cannot take the team down", (mode) => {
  let toolyard: Awaited<ReturnType<typeof startForAbuse>>;
  beforeAll(async () => {
    toolyard = await startForAbuse(mode);
  }, 120_000);
  afterAll(() => toolyard?.stop());

  test.each(ABUSES)("$name", { timeout: 240_000 }, async (abuse) => {
    const outcomes = new Set();
    const callAsColleague = async () =>
      outcomes.add((await toolyard.call("team__sleep", {}, { token: toolyard.colleague })).detail ?? "ok");
    await callAsColleague();
    let isOver = false;
    async function keepCalling() {
      for (; !isOver; await sleep(50)) await callAsColleague();
    }

    const [replies] = await Promise.all([
      runAbuse(toolyard, abuse).finally(() => {
        isOver = true;
      }),
      keepCalling(),
    ]);

    expect(replies).toContainEqual(
      expect.objectContaining(abuse.success ?? { text: expect.stringMatching(abuse.refusal) }),
    );
    expect([...outcomes]).toEqual(["ok"]);
    expect(toolyard.processes.filter(({ hasExited }) => hasExited)).toEqual([]);
    expect(toolyard.log()).not.toMatch(/"level":"error"|^.{10000}/m);
    await expect.poll(toolyard.metrics).toMatch(/memory_in_flight_bytes 0\n/);
  });
});
