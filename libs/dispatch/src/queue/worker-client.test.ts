import { deferred } from "@toolyard/base";
import { parseServer } from "@toolyard/config";
import { expect, test, vi } from "vitest";
import { WorkerClient } from "./worker-client.ts";

test.each([
  [0, 16],
  [1, 16],
  [3, 48],
])("with %d workers, %d calls of a fresh server may run and 256 more wait", async (count, running) => {
  // No worker ever takes a call.
  const reserveAny = vi.fn(() => deferred().promise);
  const bus = { rpc: { serve: () => ({ close() {} }) } };
  const workers = new WorkerClient({
    bus,
    scheduler: { reserveAny },
    registry: { count: () => count, slotsFor: (_pool, limit) => count * limit },
    queueMeter: (_server, wait) => wait,
  });
  const server = parseServer("s", { command: "tool", isolation: "fresh" }).config;
  const call = () =>
    workers.call(server, { server, person: "ada" }, { signal: new AbortController().signal });

  for (let calls = 0; calls < running + 256; calls++) void call();
  expect(reserveAny).toHaveBeenCalledTimes(running);

  await expect(call()).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining("256 are waiting (max_queue)"),
  });
});
