import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { openSqliteStore } from "@toolyard/store";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../../../../test/fixtures/scratch.mjs";
import { bodyOf, withApi } from "./api-client.ts";
import { runningGateway, writeGatewayFile } from "./running-gateway.ts";

const GATEWAY = { port: 9000, publicUrl: "https://tools.example.com", usesRedis: false };

/** A data directory on which another process seems to run a gateway. */
async function occupied() {
  const at = scratch();
  const store = openSqliteStore(at("state.db"), () => {});
  onTestFinished(() => store.close());
  const unsubscribe = await store.subscribe("jobs-handed-over", () => {});
  const writeFile = (changes = {}) =>
    writeFileSync(at("gateway.json"), JSON.stringify({ ...GATEWAY, pid: process.ppid, ...changes }));
  writeFile();
  return { at, dir: at(""), writeFile, unsubscribe };
}

test("a gateway's file names it until the gateway removes the file", () => {
  const at = scratch();

  const removeGatewayFile = writeGatewayFile(at(""), GATEWAY);
  expect(JSON.parse(readFileSync(at("gateway.json"), "utf8"))).toEqual({ ...GATEWAY, pid: process.pid });
  removeGatewayFile();
  expect(existsSync(at("gateway.json"))).toBe(false);
});

test("the file gives an address only while the store has a gateway", async () => {
  const { dir, writeFile, unsubscribe } = await occupied();
  expect(runningGateway(dir)).toEqual(GATEWAY);

  unsubscribe();
  expect(runningGateway(dir)).toBeUndefined();
  writeFile({ usesRedis: true });
  expect(runningGateway(dir)).toEqual({ usesRedis: true });
});

test("a file that is damaged, or is not of another live process, is ignored", async () => {
  const { at, dir, writeFile } = await occupied();
  const faults = [
    ...[spawnSync("true").pid, process.pid, 0, -1].map((pid) => ({ pid })),
    ...[0, 1.5, 65_536].map((port) => ({ port })),
    ...["http://", "ftp://example.com", "https://*.example.com", 1].map((publicUrl) => ({ publicUrl })),
  ];

  for (const fault of faults) {
    writeFile(fault);
    expect(runningGateway(dir), JSON.stringify(fault)).toBeUndefined();
  }
  writeFileSync(at("gateway.json"), '{"port":9');
  expect(runningGateway(dir)).toBeUndefined();
});

test.each([
  [{ public_url: "https://configured.example.com" }, "https://configured.example.com"],
  [{}, GATEWAY.publicUrl],
])("with the settings %j, a new node is sent to %s", async (serve, url) => {
  const { at, dir } = await occupied();
  writeFileSync(at("config.yaml"), JSON.stringify({ serve }));
  writeFileSync(at("mcp.json"), '{"mcpServers":{}}');
  const flags = { dataDir: dir, config: at("config.yaml"), mcpConfig: at("mcp.json") };

  const made = await withApi(flags, (api) => bodyOf(api.nodes.$post({ json: { id: "laptop" } })));

  expect(JSON.stringify(made)).toContain(url);
});
