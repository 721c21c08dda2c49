import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { announceGateway, runningGateway } from "./running-gateway.ts";

const GATEWAY = { port: 9000, publicUrl: "https://tools.example.com", usesRedis: false };

function dataDir(): string {
  const dir = mkdtempSync(join(tmpdir(), "toolyard-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

test("a gateway is found until it withdraws", () => {
  const dir = dataDir();

  const withdraw = announceGateway(dir, GATEWAY);
  expect(runningGateway(dir)).toEqual(GATEWAY);
  withdraw();
  expect(runningGateway(dir)).toBeUndefined();
});

test("what a killed gateway left, whole or in part, is ignored", () => {
  const dir = dataDir();
  const left = JSON.stringify({ ...GATEWAY, pid: spawnSync("true").pid });

  for (const text of [left, left.slice(0, 9)]) {
    writeFileSync(join(dir, "gateway.json"), text);
    expect(runningGateway(dir)).toBeUndefined();
  }
});
