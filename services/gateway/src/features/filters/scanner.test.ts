import { Worker } from "node:worker_threads";
import { MIB } from "@toolyard/base";
import { expect, onTestFinished, test } from "vitest";
import { Scanner } from "./scanner.ts";

/** A thread that answers with the first text, unless that tells it to hang or to throw. */
const THREAD = `
  const { parentPort } = require("node:worker_threads");
  parentPort.on("message", ({ texts: [text] }) => {
    while (text === "hang");
    if (text === "throw") throw new TypeError("a secret");
    parentPort.postMessage(text);
  });`;

function scanning(seconds) {
  const scanner = new Scanner(() => new Worker(THREAD, { eval: true }), seconds);
  onTestFinished(() => scanner.stopWorker());
  return (person, ...texts) => scanner.scan(person, { texts, detectors: [] });
}

test("a scan that hangs or throws fails alone, and the next has a new thread", async () => {
  const scan = scanning(2);
  const ended = await Promise.allSettled(["hang", "throw", "next"].map((text) => scan("ada", text)));
  expect(ended.map(({ value, reason }) => value ?? reason.message)).toEqual([
    "filtering took over the limit of 2 s",
    "the filters' thread failed (TypeError)",
    "next",
  ]);
});

test("people take turns, and one person cannot fill the queue", async () => {
  const scan = scanning();
  const large = "x".repeat(15 * MIB);
  const order = [];
  const scans = ["a1", "a2", "a3", "a4", "b1"].map(async (name) =>
    order.push(await scan(name[0], name, large)),
  );

  await expect(scan("a", large)).rejects.toThrow("64 MiB for one person");
  await expect(scan("b", large, large)).rejects.toThrow("at most 16 MiB");
  await Promise.all(scans);
  expect(order).toEqual(["a1", "b1", "a2", "a3", "a4"]);
});
