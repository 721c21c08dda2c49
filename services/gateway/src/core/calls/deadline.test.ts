import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Deadline } from "./deadline.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Reports progress at these seconds, and gives the second at which the deadline passes. */
function expiryOf(maxSeconds, progressAt) {
  const started = performance.now();
  let expiry = null;
  const expire = (isAtMax) => {
    expiry ??= { second: (performance.now() - started) / 1000, isAtMax };
  };
  const deadline = new Deadline(60_000, expire, maxSeconds * 1000);
  deadline.start();
  for (const second of progressAt) setTimeout(() => deadline.renew(), second * 1000);
  vi.runAllTimers();
  return expiry;
}

test.each([
  ["no progress", 3600, [], { second: 60, isAtMax: false }],
  ["progress that stops", 3600, [50, 100], { second: 160, isAtMax: false }],
  ["progress up to the most", 130, [50, 100, 120], { second: 130, isAtMax: true }],
  ["a timeout that was set", 0, [50], { second: 60, isAtMax: false }],
  ["a most that is below the timeout", 30, [10, 50], { second: 60, isAtMax: false }],
])("the deadline with %s", (_name, maxSeconds, progressAt, expected) => {
  expect(expiryOf(maxSeconds, progressAt)).toEqual(expected);
});
