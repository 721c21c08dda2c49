import { writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { fixture, isAlive, textOf, toolyard, until } from "../e2e/harness.ts";
import { pidsIn, scratch } from "../fixtures/scratch.mjs";

async function withSpares(options) {
  const starts = scratch()("starts");
  const { call, server } = await toolyard({
    servers: { s: fixture("failing-start", { args: [starts], ...options }) },
  });
  const used = [...pidsIn(starts)];
  return {
    async pid() {
      used.push(Number(textOf(await call("s__pid"))));
      return used.at(-1);
    },
    /** Resolves once the gateway has reaped the process, and gone on to other work. */
    async kill(pid) {
      process.kill(pid, "SIGKILL");
      await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow(), 20_000);
      await server("s");
    },
    unused: () => pidsIn(starts).filter((pid) => !used.includes(pid)),
  };
}

test.each([
  [{}, 1],
  [{ spares: 3 }, 3],
])("with %o, a call gets a process that was started ahead of it", async (options, count) => {
  const { pid, unused } = await withSpares(options);
  await pid();
  await expect.poll(unused).toHaveLength(count);
  const spares = unused();

  expect(await pid()).toBeOneOf(spares);
  await expect.poll(unused).toHaveLength(count);
});

test("with no spares, nothing is started ahead", async () => {
  const { pid, unused } = await withSpares({ spares: 0 });
  const used = [await pid(), await pid()];

  await expect.poll(() => used.filter(isAlive)).toEqual([]);
  expect(unused()).toEqual([]);
});

test("a spare ends when its server has gone unused", async () => {
  const { pid, unused } = await withSpares({ idle_timeout: 3 });
  await pid();
  const spare = await until(() => unused()[0]);

  await expect.poll(() => isAlive(spare)).toBe(false);
});

test("a spare that has died is not given to a call", async () => {
  const { pid, unused, kill } = await withSpares({});
  await pid();
  const spare = await until(() => unused()[0]);
  await kill(spare);

  expect(await pid()).not.toBe(spare);
});

test.each(["fresh", "session", "shared"])(
  "under %s, calls past the limit queue, and past the queue are refused",
  async (isolation) => {
    const file = scratch();
    const limited = fixture("plain", { isolation, max_concurrency: 2, max_queue: 3 });
    const { api, call } = await toolyard({ servers: { limited, other: limited } });
    const body = { arguments: { started: file("started"), gate: file("gate") } };
    const calls = Array.from({ length: 6 }, () => api("POST", "/tools/limited__wait/call", body));

    const refusal = await Promise.race(calls);
    await until(() => pidsIn(file("started")).length >= 2);

    expect(refusal.body).toMatchObject({ status: 429, code: "overloaded" });
    expect(refusal.body.detail).toMatch(/2 calls .*max_concurrency.* 3 .*max_queue/);
    expect(textOf(await call("other__echo"))).toBe("{}");
    expect(pidsIn(file("started"))).toHaveLength(2);

    writeFileSync(file("gate"), "");
    expect((await Promise.all(calls)).map(({ status }) => status).sort()).toEqual([
      200, 200, 200, 200, 200, 429,
    ]);
    expect(pidsIn(file("started"))).toHaveLength(5);
  },
);

test("a queued call that is cancelled gives up its place, and never runs", async () => {
  const file = scratch();
  const s = fixture("plain", { isolation: "shared", max_concurrency: 1, max_queue: 1 });
  const { call } = await toolyard({ servers: { s } });
  const wait = (name, signal) => call("s__wait", { started: file(name), gate: file("gate") }, { signal });
  /** Of two calls, one is refused at once, and so the other is known to be in the queue. */
  async function fillQueue(name, signal) {
    const calls = [wait(name, signal), wait(name, signal)];
    expect(await Promise.race(calls)).toMatchObject({ code: "overloaded" });
    return { ended: Promise.allSettled(calls) };
  }
  const running = wait("running");
  await until(() => pidsIn(file("running")).length > 0);
  const leaving = new AbortController();
  const { ended } = await fillQueue("cancelled", leaving.signal);

  leaving.abort();
  await ended;
  // A call that is not refused is waiting in the freed place.
  await until(() =>
    call("s__echo", {}, { signal: AbortSignal.timeout(500) }).then(
      () => false,
      () => true,
    ),
  );
  writeFileSync(file("gate"), "");

  expect(textOf(await running)).toBe("done");
  await expect.poll(() => call("s__echo")).toHaveProperty("content");
  expect(pidsIn(file("cancelled"))).toEqual([]);
});
