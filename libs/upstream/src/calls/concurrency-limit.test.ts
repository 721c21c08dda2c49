import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { CallTimeout } from "./call-timeout.ts";
import { ConcurrencyLimit } from "./concurrency-limit.ts";

/** A claimant is a person's name, with " job" after it for a job. */
function limitOf(running, waiting = 100) {
  const limit = new ConcurrencyLimit("s", () => ({ running, waiting }));
  const claimantOf = (name) => ({ person: name.split(" ")[0], isJob: name.endsWith(" job") });
  const [started, refused] = [[], []];
  async function ask(name, times = 1, signal = new AbortController().signal) {
    for (let count = 0; count < times; count++) {
      const take = async () => limit.acquire(claimantOf(name), signal);
      take().then(
        () => started.push(name),
        ({ message }) => refused.push(`${name}: ${message}`),
      );
    }
    await setImmediate();
  }
  async function end(name) {
    limit.release(claimantOf(name));
    await setImmediate();
    return started.at(-1);
  }
  return { ask, end, started, refused };
}

test("people take turns, and calls go before jobs", async () => {
  const { ask, end } = limitOf(1);
  await ask("ada", 3);
  await ask("cy job");
  await ask("bob", 2);

  const order = ["ada"];
  while (order.length < 6) order.push(await end(order.at(-1)));

  expect(order).toEqual(["ada", "ada", "bob", "ada", "bob", "cy job"]);
});

test("jobs leave a quarter of the slots, of which a person's only job may take any but the last", async () => {
  const { ask, started } = limitOf(8);

  await ask("ada job", 8);
  await ask("bob job", 2);
  await ask("cy job");
  await ask("cy");

  expect(started).toEqual([...Array(6).fill("ada job"), "bob job", "cy"]);
});

test("one person has every slot only while nobody else uses the server", async () => {
  const [alone, shared] = [limitOf(8), limitOf(8)];
  await shared.ask("bob");
  await shared.end("bob");

  await alone.ask("ada", 9);
  await shared.ask("ada", 9);
  await shared.ask("bob");

  expect(alone.started).toHaveLength(8);
  expect(shared.started).toEqual(["bob", ...Array(6).fill("ada"), "bob"]);
});

test("a full queue refuses whoever has the most in it", async () => {
  const { ask, refused } = limitOf(1, 4);
  await ask("ada", 5);

  await ask("bob", 3);

  expect(refused.map((text) => /^(\w+): .*max_queue/.exec(text)[1]).sort()).toEqual(["ada", "ada", "bob"]);
});

test("a call that times out in the queue is told that it was never sent", async () => {
  const { ask, refused } = limitOf(1);
  const deadline = new AbortController();
  await ask("ada", 2, deadline.signal);

  deadline.abort(new CallTimeout("s", 60, "timeout"));

  await expect.poll(() => refused).toEqual([expect.stringContaining("It was never sent")]);
});
