import { expect, test } from "vitest";
import { fixture, toolyard } from "./harness.ts";

const plain = fixture("plain");

test("a pasted config's servers are added, and a tool that one blocks is not served", async () => {
  const { api } = await toolyard({ servers: { mine: plain } });
  const mcpServers = {
    mine: plain,
    proxied: { ...plain, timeout: 30_000, options: { toolFilter: { mode: "block", list: ["cra*"] } } },
    wiki: { url: "http://127.0.0.1:9/mcp", headers: { Authorization: "Bearer ${cmd: show hunter2}" } },
  };

  const { body } = await api("POST", "/servers/import", {
    text: JSON.stringify({ mcpServers, lost: plain }),
  });

  expect(body).toMatchObject({
    servers: [
      { name: "mine", outcome: "kept" },
      { name: "proxied", outcome: "added", warnings: [expect.stringContaining("read as 30 s")] },
      { name: "wiki", outcome: "refused", error: expect.stringContaining("does not know") },
    ],
    leftOut: [expect.stringContaining('server "lost"')],
  });
  expect(JSON.stringify(body)).not.toContain("hunter2");
  await api("POST", "/servers/proxied/refresh");
  const names = (await api("GET", "/servers/proxied/tools")).body.tools.map(({ name }) => name);
  expect([names.includes("echo"), names.includes("crash")]).toEqual([true, false]);
});

test("text that does not parse, and a new timeout that may be in milliseconds, are refused", async () => {
  const { api } = await toolyard();

  expect(await api("POST", "/servers/import", { text: "{ “a”: 1 }" })).toMatchObject({
    status: 400,
    body: { detail: expect.stringContaining("curly quotes") },
  });
  expect(await api("POST", "/servers", { name: "a", definition: { ...plain, timeout: 2000 } })).toMatchObject(
    {
      status: 400,
      body: { detail: expect.stringContaining('write "2s" or "2000s"') },
    },
  );
});
