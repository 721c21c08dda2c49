import { expect, test } from "vitest";
import { progressOf } from "./job.ts";
import { addToBacklog, checkStreams, checkSubmissions } from "./limits.ts";

test("the backlog takes jobs up to its limits of count and size, and names the one that is reached", () => {
  const [many, large] = [
    { jobs: 9999, bytes: 0 },
    { jobs: 0, bytes: 2 ** 28 - 2 },
  ];

  addToBacklog(many, 2);
  addToBacklog(large, 2);

  expect(() => addToBacklog(many, 2)).toThrow("10000 unfinished jobs");
  expect(() => addToBacklog(large, 2)).toThrow("256 MiB");
  expect([many.jobs, large.jobs]).toEqual([10_000, 1]);
});

test("an owner's submissions are bounded", () => {
  expect(() => checkSubmissions(50_000)).not.toThrow();
  expect(() => checkSubmissions(50_001)).toThrow("50000 jobs");
});

test("a process has 10,000 job streams open", () => {
  expect(() => checkStreams(10_000)).not.toThrow();
  expect(() => checkStreams(10_001)).toThrow(
    expect.objectContaining({ status: 429, message: expect.stringContaining("10000 open job streams") }),
  );
});

test("a job keeps 1,000 characters of a progress message", () => {
  const message = "x".repeat(1000);

  expect(progressOf({ progress: 1, message })).toEqual({ progress: 1, message });
  expect(progressOf({ progress: 1, message: `${message}y` })).toEqual({ progress: 1, message });
});
