import { expect, test, vi } from "vitest";
import { scratchStore } from "../../../../../libs/store/src/scratch.fixture.ts";
import { RateLimiter } from "./rate-limiter.ts";

test("calls that arrive together share one write, and each gets its own count", async () => {
  const store = await scratchStore();
  const increment = vi.spyOn(store, "increment");
  const counts = new RateLimiter(store);
  const add = (key) => counts.add(key, 60_000);

  expect(await Promise.all(["a", "a", "b", "a"].map(add))).toEqual([1, 2, 1, 3]);
  expect(increment).toHaveBeenCalledTimes(2);
  expect(await Promise.all(["a", "b"].map(add))).toEqual([4, 2]);
});

test("gateways on one store never give two calls the same count", async () => {
  const store = await scratchStore();
  const [one, other] = [new RateLimiter(store), new RateLimiter(store)];

  const given = await Promise.all([one, other, other, one, other].map((counts) => counts.add("a", 60_000)));
  expect(given.toSorted()).toEqual([1, 2, 3, 4, 5]);
});

test("a write that fails fails each of its calls, and no later one", async () => {
  const store = await scratchStore();
  vi.spyOn(store, "increment").mockRejectedValueOnce(new Error("The store is away."));
  const counts = new RateLimiter(store);

  const outcomes = await Promise.allSettled([counts.add("a", 60_000), counts.add("a", 60_000)]);
  expect(outcomes.map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  expect(await counts.add("a", 60_000)).toBe(1);
});
