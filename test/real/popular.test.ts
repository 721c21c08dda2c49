import { join } from "node:path";
import { expect, test } from "vitest";
import { MODES } from "../e2e/harness.ts";
import { ROOT } from "../support/home.mjs";
import { condaBin, npmBin } from "./cache.mjs";
import { compareServer } from "./popular/compare.mjs";

// This is the cheap part of popular/run.mjs. None of these servers uses the network.

const SERVERS = [
  {
    name: "budget-allocator",
    entry: { command: condaBin("node"), args: [npmBin("mcp-budget-allocator-server"), "--stdio"] },
    call: ["get-budget-data"],
    answer: /Marketing/,
    isApp: true,
  },
  {
    name: "python-sdk",
    entry: { command: condaBin("python"), args: [join(ROOT, "test/real/popular/python/with_sdk.py")] },
    call: ["add", { a: 40, b: 2 }],
    answer: /42/,
  },
  {
    name: "nushell",
    entry: { command: condaBin("nu"), args: ["--mcp"], cwd: ROOT },
    call: ["command_help", { name: "math sum" }],
    answer: /sum/,
  },
];

test.each(SERVERS)("$name lists and answers the same through Toolyard as directly", async (server) => {
  const { differences } = await compareServer(server, { modes: MODES });

  expect(differences).toEqual([]);
});
