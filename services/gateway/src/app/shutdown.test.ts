import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { stopDate } from "../../../../test/fixtures/clock.mjs";
import { gatewayWith } from "../../../../test/fixtures/limits.mjs";

test("at shutdown, calls have 25 s to end", async () => {
  const defaults = { drain_timeout: undefined };
  const { call, nextHeld, close } = await gatewayWith({ holds: "tools/call", settings: defaults });
  const prompt = call();
  const answer = await nextHeld();
  const late = call();
  await nextHeld();
  stopDate();
  const closing = close();

  vi.advanceTimersByTime(24_999);
  // The gateway looks at the clock every 25 ms, so its timer is due before this one.
  await sleep(30);
  answer();
  expect(await prompt).toMatchObject({ status: 200 });

  vi.advanceTimersByTime(1);
  expect(await late).toMatchObject({ body: { code: "interrupted" } });
  await closing;
});
