import { expect, test } from "vitest";
import { mergeServers } from "../index.ts";
import { entriesOf, importFrom, paste } from "./import.fixture.ts";

const tool = { command: "tool" };
const off = { ...tool, disabled: true };

test.each([
  [{ tools: { "db*": false } }, { disabled: true }],
  [{ permission: "deny" }, { disabled: true }],
  [{ tools: { "*": false, "db_*": true } }, {}],
  [{ tools: { "*": false, db_get: true } }, { includeTools: ["get"] }],
  [{ tools: { "*_drop": false, "other_*": false } }, { excludeTools: ["*_drop", "drop"] }],
  [{ tools: { db_drop: false }, permission: { db_drop: "allow" } }, {}],
  [{ permission: { db_get: "allow", "db_*": "deny" } }, { disabled: true }],
])("opencode's %j gives %j", async (rules, restrictions) => {
  const read = await paste({ mcp: { db: { command: ["tool"] } }, ...rules });
  expect(entriesOf(read).db).toEqual({ ...tool, ...restrictions });
});

test("Gemini CLI's lists, switches and excluded tools are obeyed", async () => {
  const read = await importFrom(() => ({
    ".gemini/settings.json": {
      mcpServers: { a: { ...tool, includeTools: ["get(id)", "drop"] }, B: tool, c: tool, d: tool },
      mcp: { allowed: ["A", "b", "c"], excluded: ["b"] },
      tools: { exclude: ["mcp_a_drop", "run_shell_command(rm)"] },
    },
    ".gemini/mcp-server-enablement.json": { c: { enabled: false } },
  }));
  expect(entriesOf(read)).toEqual({
    a: { ...tool, includeTools: ["get", "drop"], excludeTools: ["drop"] },
    B: off,
    c: off,
    d: off,
  });
});

test.each([
  [
    "proj/.gemini/settings.json",
    { mcpServers: { db: tool } },
    ".gemini/settings.json",
    { tools: { exclude: ["db__drop"] } },
  ],
  [
    "proj/opencode.json",
    { mcp: { db: tool } },
    ".config/opencode/opencode.jsonc",
    { tools: { db_drop: false } },
  ],
])("a tool of %s that the user's own settings block stays blocked", async (file, config, userFile, rules) => {
  const read = await importFrom(() => ({ [file]: config, [userFile]: rules }));
  expect(entriesOf(read).db.excludeTools).toEqual(["drop"]);
});

test("Claude Code's switches and denied tools are obeyed, from each of its files", async () => {
  const read = await importFrom((home) => ({
    "proj/.mcp.json": { mcpServers: { a: tool, b: tool, c: tool, d: tool, e: tool } },
    "proj/.claude/settings.local.json": {
      disabledMcpjsonServers: ["b"],
      permissions: { ask: ["mcp__a__set"] },
    },
    ".claude/settings.json": { permissions: { deny: ["mcp__a__drop", "mcp__c", "mcp__d__*", "Bash(rm:*)"] } },
    ".claude.json": { projects: { [`${home}/proj`]: { disabledMcpServers: ["e"] } } },
  }));
  const cwd = `${read.home}/proj`;
  const disabled = { ...off, cwd };
  expect(entriesOf(read)).toEqual({
    a: { ...tool, cwd, excludeTools: ["drop"] },
    b: disabled,
    c: disabled,
    d: disabled,
    e: disabled,
  });
  expect(read.servers[0].warnings).toEqual([expect.stringContaining('set "approval" in a profile')]);
});

test("copies of a server become one, which blocks what any of them blocks", async () => {
  const copies = [
    {
      one: {
        command: "npx",
        args: ["-y", "db"],
        env: { N: 1 },
        disabled: true,
        includeTools: ["get", "set", "drop"],
      },
    },
    {
      two: {
        command: "npx db",
        env: { N: "1" },
        disabledTools: ["drop"],
        includeTools: ["*et"],
        timeout: 90,
      },
    },
  ];
  const servers = (await Promise.all(copies.map((copy) => paste(copy)))).flatMap((read) => read.servers);
  expect(entriesOf({ servers: mergeServers(servers, true) })).toEqual({
    one: {
      command: "npx",
      args: ["-y", "db"],
      env: { N: 1 },
      includeTools: ["get", "set"],
      excludeTools: ["drop"],
      timeout: "90s",
    },
  });
  expect(mergeServers(servers, false).map(({ name }) => name)).toEqual(["one", "two"]);
});

test("servers with one name stay apart when their folders or credentials differ", async () => {
  const web = (key) => ({ url: "https://example.com/mcp", headers: { "X-Key": key } });
  const { servers } = await paste({
    projects: {
      "/one": { mcpServers: { db: tool, web: web("1") } },
      "/two": { mcpServers: { db: tool, web: web("1") } },
      "/old/two": { mcpServers: { db: tool, web: web("2") } },
    },
  });
  expect(mergeServers(servers, true).map(({ name }) => name)).toEqual([
    "db",
    "web",
    "db-two",
    "db-two-2",
    "web-two",
  ]);
});
