import { maskDefinition, mergeServers, readImport } from "@toolyard/config";
import { expect, test } from "vitest";
import { planImport } from "./plan.ts";

async function plan(mcpServers, listed, options) {
  const { servers } = await readImport(JSON.stringify({ mcpServers }), { file: "config" });
  return planImport(mergeServers(servers, options.isSearch), listed, options);
}

test("what names this machine is not sent to another unless its file is named, and then with a warning", async () => {
  const servers = {
    path: { command: "npx", args: ["files", "/home/me/notes"] },
    loopback: { url: "http://localhost:3845/mcp" },
    portable: { command: "npx", args: ["files"] },
  };
  const searched = await plan(servers, [], { isSearch: true, isForOtherMachine: true });
  const named = await plan(servers, [], { isSearch: false, isForOtherMachine: true });

  expect(searched.map(({ skipped }) => Boolean(skipped))).toEqual([true, true, false]);
  expect(named.map(({ skipped, warnings }) => [skipped, warnings.length])).toEqual([
    [undefined, 1],
    [undefined, 1],
    [undefined, 0],
  ]);
});

test("a server that the gateway has under another name is left out, and so is Toolyard itself", async () => {
  const wiki = { url: "https://example.com/mcp", headers: { "X-Key": "hunter2" } };
  const servers = { wiki, gateway: { command: "toolyard", args: ["stdio"] } };
  const planned = await plan(servers, [{ name: "docs", definition: maskDefinition(wiki) }], {
    isSearch: true,
  });

  expect(planned.map(({ skipped }) => skipped)).toEqual([
    expect.stringContaining('looks like the "docs" that you have'),
    expect.stringContaining("how the client reaches Toolyard"),
  ]);
});
