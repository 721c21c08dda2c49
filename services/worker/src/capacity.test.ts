import { expect, test } from "vitest";
import { Capacity } from "./capacity.ts";

const queueOf = (name) => ({ pool: "default", name, limit: 256 });

test("of a worker's 64 slots, the last 16 are for servers with nothing running", async () => {
  const capacity = new Capacity(64);

  const busy = Array.from({ length: 49 }, () => capacity.tryAcquire(queueOf("busy")));
  const quiet = Array.from({ length: 17 }, (_, at) => capacity.tryAcquire(queueOf(`quiet ${at}`)));

  expect([busy.indexOf(undefined), quiet.indexOf(undefined), capacity.inUse]).toEqual([48, 16, 64]);
  const waiting = capacity.acquire(queueOf("late"));
  expect(capacity.inUse).toBe(64);
  busy[0]();
  await waiting;
  expect(capacity.inUse).toBe(64);
});
