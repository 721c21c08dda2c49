import { describe, expect, test } from "vitest";
import { ConfigError, defaultServers, keepsFiles, parseServer, resolveTarget } from "../index.ts";
import { WELL_KNOWN_SERVERS } from "./well-known-servers.ts";

const url = "https://example.com/mcp";

describe("defaults", () => {
  test("a stdio server has a connection for each conversation, and one spare", () => {
    expect(parseServer("a", { command: "tool" })).toStrictEqual({
      warnings: [],
      config: {
        name: "a",
        transport: "stdio",
        command: "tool",
        args: [],
        env: {},
        disabled: false,
        isolation: "auto",
        maxConversationCalls: 256,
        spares: 1,
        alwaysLoad: [],
        prefix: true,
        excludeTools: [],
        sampling: false,
        roots: false,
        maxConcurrency: 16,
        maxQueue: 256,
        maxSessions: 64,
        idleTimeoutSeconds: 600,
      },
    });
  });

  test("spares and concurrency follow the isolation and the transport", () => {
    expect(parseServer("a", { command: "tool", isolation: "shared" }).config).toMatchObject({
      spares: 0,
      maxConcurrency: 256,
    });
    expect(parseServer("a", { url }).config).toMatchObject({ spares: 1, maxConcurrency: 256 });
  });

  test("each of Toolyard's keys overrides its default", () => {
    const { config } = parseServer("a", {
      url,
      description: "Docs",
      timeout: 0.5,
      spares: 0,
      always_load: ["find"],
      prefix: false,
      sampling: true,
      roots: true,
      max_concurrency: 2,
      max_queue: 0,
      max_sessions: 3,
      idle_timeout: 4,
      enabled: false,
    });
    expect(config).toMatchObject({
      description: "Docs",
      timeoutSeconds: 0.5,
      spares: 0,
      alwaysLoad: ["find"],
      prefix: false,
      sampling: true,
      roots: true,
      maxConcurrency: 2,
      maxQueue: 0,
      maxSessions: 3,
      idleTimeoutSeconds: 4,
      disabled: true,
    });
  });

  test("null means not set", () => {
    expect(parseServer("a", { command: "tool", args: null, url: null, timeout: null })).toEqual(
      parseServer("a", { command: "tool" }),
    );
  });

  test("a huge timeout still fits a timer", () => {
    const { config } = parseServer("a", { url, timeout: "100d" });
    expect(config.timeoutSeconds).toBe(24 * 86_400);
  });

  test("the default file serves the workspace folder", () => {
    const [entry] = defaultServers("/opt/filesystem.js").entries;
    const target =
      entry?.config && resolveTarget(entry.config, { env: {}, cwd: "/", workspace: "/data/workspace" });
    expect(entry?.name).toBe("filesystem");
    expect(target).toMatchObject({
      command: process.execPath,
      args: ["/opt/filesystem.js", "/data/workspace"],
    });
  });
});

describe("transport", () => {
  test.each([
    [{ serverUrl: url, transport: "streamable-http" }, "http"],
    [{ httpUrl: url, transportType: "streamable_http" }, "http"],
    [{ url, type: "sse" }, "sse"],
    [{ url: "https://example.com/sse", type: "http" }, "http"],
    [{ httpUrl: "https://example.com/sse" }, "http"],
  ])("%j states %s, and is obeyed", (definition, transport) => {
    const { config, warnings } = parseServer("a", definition);
    expect([config.transport, "detect" in config, warnings]).toEqual([transport, false, []]);
  });

  test.each([url, "https://example.com/v1/sse/?key=1", "${BASE}/sse", "http://localhost:${PORT}/mcp"])(
    "%s with no type leaves the transport to be detected",
    (address) => {
      expect(parseServer("a", { url: address }).config).toMatchObject({ transport: "http", detect: true });
    },
  );

  test("a command line is split, and a path with a space is not", () => {
    expect(parseServer("a", { command: "npx -y tool", args: ["a b"] }).config).toMatchObject({
      command: "npx",
      args: ["-y", "tool", "a b"],
    });
    const command = "C:\\Program Files\\tool.exe";
    expect(parseServer("a", { command })).toMatchObject({ config: { command, args: [] }, warnings: [] });
  });
});

describe("well-known servers", () => {
  test.each([
    ["npx -y @modelcontextprotocol/server-memory@latest", true],
    ["cmd /c npx --package=@modelcontextprotocol/server-memory@${VERSION:-latest}", true],
    ["node /app/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", true],
    ["C:\\app\\node_modules\\.bin\\mcp-server-memory.cmd", true],
    ["docker run -i mcp/memory@sha256:0123", true],
    ["notes --folder ${TOOLYARD_USER_DIR}", true],
    ["npx @modelcontextprotocol/server-memory-extras", false],
    ["npx other /src/mcp-server-memory/docs", false],
  ])("whether %s keeps files is %s", (line, expected) => {
    const [command, ...args] = line.split(" ");
    expect(keepsFiles(parseServer("a", { command, args }).config)).toBe(expected);
  });

  test.each(WELL_KNOWN_SERVERS)("$name resolves with only its required variables", (server) => {
    const { config, warnings } = parseServer(server.name, server.definition);
    const env = Object.fromEntries((server.requiredVariables ?? []).map((name) => [name, "value"]));
    expect(warnings).toEqual([]);
    expect(resolveTarget(config, { env, cwd: "/", workspace: "/w", userDir: "/u" }).transport).toBe(
      config.transport,
    );
  });
});

test.each([
  [{ url, timeout: 30_000 }, 'is read as 30 s; write "30s" or "30000s"'],
  [{ url, autoApprove: [] }, '"autoApprove" is not used'],
  [{ url, oauth: { tokenUrl: "hunter2" } }, 'unknown key "oauth.tokenUrl"'],
  [{ url, maxTokens: 5 }, 'unknown key "maxTokens"'],
  [{ url, auth: null }, 'unknown key "auth"'],
  [{ url, maxQueue: 5 }, 'write "max_queue"'],
  [{ url, env: { LEVEL: "debug" } }, '"env" is not used'],
  [{ url: "https://example.com/sse", type: "http", transport: "sse" }, "is overruled"],
  [{ command: "npx tool" }, "is split at its spaces"],
])("%j warns", (definition, warning) => {
  expect(parseServer("a", definition).warnings).toEqual([expect.stringContaining(warning)]);
});

test.each<[unknown, string]>([
  [{ url, auth: { type: "bearer", token: "hunter2" } }, '"Authorization": "Bearer ${TOKEN}"'],
  [{ url, tokenFile: "hunter2" }, "would get no credentials"],
  [{ url, authProviderType: "google_credentials" }, "would get no credentials"],
  [{ url, requestInit: { headers: { a: "hunter2" } } }, "would get no credentials"],
  [{ url, Headers: { a: "hunter2" } }, 'write "headers"'],
  [{ url, env: { API_KEY: "hunter2" } }, '"env" never reaches'],
  [{ command: "tool", apiKey: "hunter2" }, 'write "env"'],
  [{ command: "tool", headers: { a: "hunter2" } }, 'pass credentials in "env"'],
  [{ url: "wss://example.com/?key=hunter2" }, "WebSocket"],
  [{ url: "ws://${HOST}/mcp" }, "WebSocket"],
  [{ url: "localhost:3000/mcp" }, "must start with http://"],
  [{ url: "https://me:hunter2/x@example.com" }, "percent-encode"],
  [{ url, serverUrl: `${url}2` }, "differ; keep one"],
  [{ url, command: "tool" }, 'both "command" and "url"'],
  [{ url, type: "stdio" }, 'needs a "command"'],
  [{ command: "tool", type: "sse" }, 'write "stdio"'],
  [{ url, type: "websocket" }, 'must be "stdio", "http" or "sse"'],
  [{ url, headers: { a: "${input:token}" } }, "toolyard mcp import"],
  [{ url, headers: { a: "${file:/run/token}" } }, "an editor's variable"],
  [{ url, headers: { "Authorization: hunter2": "" } }, "not a valid header name"],
  [{ url, headers: { a: "hunter2\nb: c" } }, "line break"],
  [{ command: "tool", env: { "KEY=hunter2": "" } }, "not a valid variable name"],
  [{ command: "tool", env: { A: { b: "hunter2" } } }, '"env.A" must be text'],
  [{ command: "tool", args: ["${A:-${B}}"] }, '"args[0]" has a variable inside a default'],
  [{ command: "tool", args: "--key hunter2" }, "one item for each argument"],
  [{ command: "tool --key 'hunter2'" }, "not run by a shell"],
  [{ command: "tool", cwd: "C:\temp\new" }, "single backslashes"],
  [{ command: "tool", disabled: "true" }, "true or false, without quotes"],
  [{ command: "tool", timeout: "soon" }, "must be a duration"],
  [{ command: "tool", timeout: 0 }, "above 0"],
  [{ command: "tool", spares: 33 }, "from 0 to 32"],
  [{ mcpServers: { b: { url } } }, "pasted inside another"],
  [{ command: "" }, 'needs a "command" to run or a "url"'],
  ["hunter2", "must be an object"],
])("%j is refused, with a fix and no secret", (definition, fix) => {
  const parse = () => parseServer("a", definition);
  expect(parse).toThrow(ConfigError);
  expect(parse).toThrow(/^server "a": /);
  expect(parse).toThrow(fix);
  expect(parse).not.toThrow("hunter2");
});

test.each(["", " ", "a\nb"])("the name %j is refused", (name) => {
  expect(() => parseServer(name, { url })).toThrow("needs a name");
});

test("other hosts' spellings under oauth are read, and a secret there is refused unquoted", () => {
  expect(
    parseServer("a", { url, oauth: { clientId: "id", callbackPort: 1, scopes: "a b" } }).config.oauth,
  ).toEqual({
    grant: "user",
    clientId: "id",
    callbackPort: 1,
    scopes: ["a", "b"],
  });
  for (const oauth of [false, { enabled: false }])
    expect(parseServer("a", { url, oauth }).config.oauth).toBeUndefined();
  expect(() => parseServer("a", { url, oauth: { clientSecret: "hunter2" } })).toThrow(
    /^(?!.*hunter2).*"client_secret_env"/,
  );
});

test.each([
  [{ command: "x", args: ["${user:KEY}"] }, 'only in "env", "headers"'],
  [{ url: "https://example.com/${user:KEY}" }, 'only in "env", "headers"'],
  [{ command: "x", env: { KEY: "${user:my-key}" } }, "names a secret wrongly"],
])("%j is refused", (entry, reason) => {
  expect(() => parseServer("a", entry)).toThrow(reason);
});

describe("limits", () => {
  test.each([
    ["spares", "spares", 32],
    ["max_concurrency", "maxConcurrency", 100_000],
    ["max_queue", "maxQueue", 100_000],
    ["max_sessions", "maxSessions", 100_000],
  ])("%s can be set up to its limit", (key, field, most) => {
    expect(parseServer("a", { url, [key]: most }).config[field]).toBe(most);
    expect(() => parseServer("a", { url, [key]: most + 1 })).toThrow(` to ${most}`);
  });

  test.each([
    [24 * 86_400 - 1, 24 * 86_400 - 1],
    [24 * 86_400 + 1, 24 * 86_400],
  ])("durations are capped at 24 days: %d s is read as %d", (written, read) => {
    expect(parseServer("a", { url, timeout: written, idle_timeout: written }).config).toMatchObject({
      timeoutSeconds: read,
      idleTimeoutSeconds: read,
    });
  });

  test("a pool's name has up to 64 characters", () => {
    const pooled = (length) => parseServer("a", { command: "tool", pool: "p".repeat(length) }).config;

    expect(pooled(64).pool).toHaveLength(64);
    expect(() => pooled(65)).toThrow("1 to 64");
  });
});
