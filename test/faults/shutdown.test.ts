import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { client, fixture, isAlive, textOf, toolyard, until } from "../e2e/harness.ts";
import { scratch } from "../fixtures/scratch.mjs";

const servers = { plain: fixture("plain"), resident: fixture("plain", { isolation: "shared" }) };

async function startWaiting({ call }) {
  const started = scratch()("started");
  const gate = scratch()("gate");
  const result = call("plain__wait", { started, gate });
  const pid = await until(() => existsSync(started) && Number(readFileSync(started, "utf8")));
  return { result, pid, open: () => writeFileSync(gate, "") };
}

test("SIGTERM lets a running call end, and leaves no child", async () => {
  const running = await toolyard({ servers });
  const resident = Number(textOf(await running.call("resident__pid")));
  const { result, pid, open } = await startWaiting(running);

  const stopped = running.stop();
  await expect.poll(running.log).toContain("stopping");
  open();

  expect(textOf(await result)).toBe("done");
  await stopped;
  expect(await Promise.all(running.processes.map(({ exited }) => exited))).toEqual(
    running.processes.map(() => 0),
  );
  expect([pid, resident].filter(isAlive)).toEqual([]);
});

test("a call that outlasts the drain period ends as interrupted", async () => {
  const running = await toolyard({ servers, settings: { drain_timeout: 0.2 } });
  const { result, pid } = await startWaiting(running);

  await running.stop();

  expect(await result).toMatchObject({
    code: "interrupted",
    detail: expect.stringContaining("not run again"),
  });
  expect(isAlive(pid)).toBe(false);
});

test("open streams and unused connections do not hold up shutdown", async () => {
  const running = await toolyard({ servers, settings: { drain_timeout: 3600 } });
  await client("SDK 1", `${running.url}/mcp`);
  const unused = connect(Number(new URL(running.url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => unused.destroy());
  await once(unused, "connect");

  await running.stop();

  expect(running.processes.every(({ hasExited }) => hasExited)).toBe(true);
});
