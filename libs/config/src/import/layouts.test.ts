import { expect, test } from "vitest";
import { readServers, setServer } from "../index.ts";
import { entriesOf, importFrom, paste, sample } from "./import.fixture.ts";

const url = "https://tickets.example.com/mcp";
const tool = { command: "tool" };

test("Codex's config.toml is read with its filters, timeout and token variables", async () => {
  const read = await paste(sample("codex.toml"));
  expect(entriesOf(read)).toEqual({
    files: {
      command: "npx",
      args: ["-y", "files-server", "/srv/café"],
      env: { LEVEL: "debug", FILES_KEY: "${FILES_KEY:-}" },
      timeout: "90s",
      excludeTools: ["remove", "move"],
    },
    tickets: {
      url,
      headers: { Authorization: "Bearer ${TICKETS_TOKEN}", "X-Team": "blue", "X-Region": "${REGION:-}" },
      includeTools: ["search"],
      enabled: false,
    },
  });
  expect([read.leftOut, ...read.servers.map(({ warnings }) => warnings)].flat()).toEqual([]);
});

test("Zed's context_servers are read with the default timeout and the default profile's switches", async () => {
  const read = await paste(sample("zed.json"));
  expect(entriesOf(read)).toEqual({
    files: { command: "files-server", args: ["/srv"], timeout: "30s", excludeTools: ["remove"] },
    older: { command: "older-server", args: ["--stdio"], env: { LEVEL: "debug" }, timeout: "120s" },
    tickets: { url, enabled: false, timeout: "120s" },
  });
  expect(read.leftOut).toEqual([]);
});

test("opencode's mcp is read with its variables, and its tools and permission rules", async () => {
  const read = await paste(sample("opencode.json"));
  expect(entriesOf(read)).toEqual({
    files: {
      type: "stdio",
      command: "npx",
      args: ["-y", "files-server"],
      env: { KEY: "${FILES_KEY}" },
      timeout: "15s",
      excludeTools: ["remove*"],
    },
    tickets: {
      url,
      headers: { Authorization: "Bearer ${TICKETS_TOKEN}" },
      oauth: false,
      includeTools: ["search"],
    },
  });
  expect(read.leftOut).toEqual([]);
});

test.each(["codex.toml", "zed.json", "opencode.json"])(
  "%s can be served as it is, and is never written",
  async (name) => {
    const { file } = await importFrom(() => ({ [name]: sample(name) }));
    const { entries } = await readServers(file);
    expect(entries[0].config).toMatchObject({
      name: "files",
      excludeTools: expect.arrayContaining([expect.stringMatching(/^remove/)]),
    });
    expect(entries.filter(({ config }) => !config)).toEqual([]);
    await expect(setServer(file, "new", tool)).rejects.toThrow("which Toolyard does not write");
  },
);

test.each([
  ["Kiro's powers", { mcpServers: {}, powers: { mcpServers: { a: tool } } }],
  ["a plugin's top level", { a: tool }],
  ["a list", { mcpServers: [{ name: "a", ...tool }] }],
  ["a list of named servers", { mcpServers: [{ a: tool }] }],
  ["a bare list", [{ name: "a", ...tool }]],
  ["a workspace file", { settings: { mcp: { servers: { a: tool } } } }],
  ["Amp's settings", { "amp.mcpServers": { a: tool } }],
  ["members with no braces", '// Mine\n"a": { "command": "tool" },'],
  ["a Markdown block", '```json\n{ "mcpServers": { "a": { "command": "tool" } } }\n```'],
  ["a Markdown block of TOML", '```toml\n[mcp_servers.a]\ncommand = "tool"\n```'],
])("servers in %s are imported", async (_, config) => {
  const read = await paste(config);
  expect([entriesOf(read), read.leftOut]).toEqual([{ a: tool }, []]);
});

test("whatever else looks like a server is named, and other programs are not", async () => {
  const { leftOut } = await paste(`{ "mcpServers": { "a": { "command": "x" },
    "a": { "command": "y" } },
    "disabledMcpServers": { "b": { "command": "x" } },
    "team": { "shared": [{ "name": "c", "url": "https://example.com/mcp" }] },
    "statusLine": { "type": "command", "command": "status" },
    "terminal": { "shell": { "command": "zsh" } } }`);
  expect(leftOut).toEqual([
    expect.stringMatching(/^config:1: server "a": is left out/),
    expect.stringMatching(/^config:3: server "b": is left out/),
    expect.stringMatching(/^config:4: server "c": is left out/),
  ]);
});

test("an entry that only its client can start is named", async () => {
  const read = await paste({ context_servers: { a: { source: "extension", settings: { key: "hunter2" } } } });
  expect(entriesOf(read).a).toMatch(/^config:1: server "a": is installed by the client/);
});

test.each([
  ["[mcp_servers.a]\ncommand = “hunter2”", "config:2: invalid TOML: curly quotes"],
  ['[mcp_servers.a]\r\ncommand = "C:\\hunter2"', "config:2: invalid TOML: a single backslash"],
  ["[mcp_servers.a]\nenabled = False", "config:2: invalid TOML: write true and false in lower case"],
  ["[mcp_servers.a]\nhunter2 = 1\nhunter2 = 2", "config:3: invalid TOML: a key or a table appears twice"],
  ["[mcp_servers.a]\ncommand = hunter2", "config:2: invalid TOML: check that text is in quotes"],
  ['{ "command": "hunter2" }', "config: the server has no name"],
])("%j is refused with its cause", async (text, message) => {
  const error = await paste(text).catch((cause) => cause);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("hunter2");
});

test("a bad entry in TOML names its line", async () => {
  const read = await paste('[mcp_servers.a]\ncommand = "x"\n\nargs = "-y"');
  expect(entriesOf(read).a).toContain('config:4: server "a": "args" must be a list');
});
