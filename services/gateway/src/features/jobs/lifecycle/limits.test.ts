import { Counts } from "@toolyard/base";
import { expect, test } from "vitest";
import { progressOf } from "./job.ts";
import { checkBacklog, checkStreams, checkSubmissions } from "./limits.ts";

test("a person has 5,000 unfinished jobs and everyone 10,000, but nobody is refused their first 100", () => {
  const backlog = new Counts();
  for (const [person, jobs] of Object.entries({ ada: 5000, bob: 4800, cy: 100, di: 99 }))
    backlog.add(person, jobs);

  expect(() => checkBacklog(backlog, "ada")).toThrow("5000 unfinished jobs for one person");
  expect(() => checkBacklog(backlog, "bob")).not.toThrow();
  backlog.add("bob", 1);
  expect(() => checkBacklog(backlog, "cy")).toThrow("10000 unfinished jobs");
  expect(() => checkBacklog(backlog, "di")).not.toThrow();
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
