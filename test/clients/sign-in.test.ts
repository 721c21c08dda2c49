import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/home.mjs";
import { npmBin, PYTHON } from "./cache.mjs";
import { installed, laptop } from "./harness.ts";
import { team } from "./team.ts";

const SUM = ["everything__get-sum", { a: 2, b: 3 }];
const SETTINGS = { tool_discovery: { mode: "eager" } };

const connectedClients = async ({ api }) =>
  (await api("GET", "/tokens")).body.tokens.filter(({ client }) => client);

test.each([
  ["claude-code", "Claude Code"],
  ["codex", "Codex"],
  ["gemini", "Gemini CLI MCP Client"],
  ["opencode", "OpenCode"],
])(
  "an invited colleague connects %s with the URL alone, and revoking it stops its next call",
  async (id, label) => {
    const { gateway, url, alices } = await team({ settings: SETTINGS });
    const client = await installed(id);
    const add = ["mcp", "add", "--scope", "user", "--transport", "http", "toolyard", `${url}/mcp`];
    // Claude Code's own command shows that nothing which `toolyard connect` adds is needed.
    if (id === "claude-code") expect(await client.machine.launch(npmBin("claude"), add).exited).toBe(0);
    else await client.connect("--url", url);

    await client.signIn(alices);
    const chat = await client.chat();

    expect(await chat.call(...SUM)).toContain("is 5");
    const connected = await connectedClients(gateway);
    expect(connected).toMatchObject([{ user: "alice", label, scopes: ["call"] }]);
    await gateway.api("DELETE", `/tokens/${connected[0].id}`);
    expect(await chat.call(...SUM)).toMatch(
      /sign in again|Authentication required|Unauthorized|token is not valid/,
    );
    await chat.end();
  },
);

test("the Inspector signs in", async () => {
  const { url, alices } = await team({ settings: SETTINGS });
  const machine = laptop();
  const call = ["--method", "tools/call", "--tool-name", SUM[0], "--tool-arg", "a=2", "b=3"];

  const running = machine.launchOnTerminal(join(ROOT, "node_modules/.bin/mcp-inspector"), [
    "--cli",
    `${url}/mcp`,
    ...call,
  ]);
  await machine.allow(alices, running);

  expect(await running.exited, running.stdout).toBe(0);
  expect(running.stdout).toContain("is 5");
});

test("mcp-remote signs in, for a server's own route", async () => {
  const { url, alices } = await team();
  const machine = laptop();

  const running = machine.launch(npmBin("mcp-remote-client"), [`${url}/mcp/servers/everything`]);
  await machine.allow(alices, running);

  expect(await running.printed(/"name": "get-sum"/)).toBeTruthy();
});

test("the Python SDK signs in, and refreshes its token", async () => {
  const { url, alices } = await team();
  const machine = laptop();

  const running = machine.launch(PYTHON, [join(ROOT, "test/clients/python-client.py"), `${url}/mcp`]);
  await machine.allow(alices, running);

  expect(await running.exited, running.stderr).toBe(0);
  expect(running.stdout).toContain("is 5");
});
