import { expect, onTestFinished, test, vi } from "vitest";
import { createJobAnnouncer } from "./announcer.ts";

test("a flood of changes is announced at once, and then once for each owner", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const announce = vi.fn();
  const onChange = createJobAnnouncer({ announce });

  for (let count = 0; count < 1000; count++) onChange(count % 2 ? "bob" : "ada");
  expect(announce.mock.calls).toEqual([["jobs", "ada"]]);
  vi.runAllTimers();

  expect(announce.mock.calls.map(([, account]) => account)).toEqual(["ada", "bob", "ada"]);
});
