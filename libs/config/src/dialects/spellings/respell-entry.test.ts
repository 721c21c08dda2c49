import { describe, expect, test } from "vitest";
import { maskDefinition, parseNewServer, parseServer, resolveTarget } from "../../index.ts";

const url = "https://example.com/mcp";
const configOf = (entry) => parseServer("a", entry).config;
const targetOf = (entry, env) => resolveTarget(configOf(entry), { env, cwd: "/gateway", workspace: "/w" });

test.each([
  [{ options: { toolFilter: { mode: "block", list: ["drop"] } } }, { excludeTools: ["drop"] }],
  [{ options: { toolFilter: { mode: "allow", list: ["get"] } } }, { includeTools: ["get"] }],
  [{ options: { disabled: true } }, { disabled: true }],
  [
    { toolFilter: { include: ["read_*"], exclude: ["read_key"] } },
    { includeTools: ["read_*"], excludeTools: ["read_key"] },
  ],
  [{ isActive: false }, { disabled: true }],
  [{ isActive: true, disabled: true }, { disabled: true }],
  [{ tools: ["get", "set"], includeTools: ["get", "drop"] }, { includeTools: ["get"] }],
  [{ tools: [] }, { includeTools: [] }],
  [
    { allowedTools: ["get"], blocked_tools: ["drop"] },
    { includeTools: ["get"], excludeTools: ["drop"] },
  ],
])("the restriction %j is obeyed", (part, config) => {
  expect(parseServer("a", { url, ...part })).toMatchObject({ config, warnings: [] });
});

test.each([
  { options: { toolFilter: { mode: "maybe", list: ["drop"] } } },
  { security: { blocklist: ["drop"] } },
  { isActive: "no" },
  { disabled_tools: "drop" },
  { readOnly: true },
  { hiddenTools: ["drop"] },
  { permissions: { deny: ["drop"] } },
  { sandboxEnabled: true },
])("the restriction %j cannot be obeyed, and is an error", (part) => {
  expect(() => configOf({ url, ...part })).toThrow("what it switches off would be served");
});

test.each([
  { readOnly: false },
  { hiddenTools: [] },
  { logging: { enabled: false } },
  { metadata: { tools: ["a"] } },
  { autoApproveTools: ["a"] },
])("%j restricts nothing, and only warns", (part) => {
  expect(parseServer("a", { url, ...part }).warnings).toEqual([expect.stringContaining("is ignored")]);
});

test.each([
  [
    { type: "local", command: "x", tools: ["*"] },
    { transport: "stdio", command: "x" },
  ],
  [
    { command: ["x", "{env:A}"], environment: { K: "v" } },
    { command: "x", args: ["${A}"], env: { K: "v" } },
  ],
  [
    { baseUrl: url, bearerTokenEnv: "KEY" },
    { url, headers: { Authorization: "Bearer ${KEY}" } },
  ],
  [{ url, headers: { "X-Key": "$env:KEY" } }, { headers: { "X-Key": "${KEY}" } }],
  [{ url, oauth: { clientId: "c", clientSecret: "{env:SECRET}" } }, { oauth: { clientSecretEnv: "SECRET" } }],
  [
    { url, timeout: "90s", idle_timeout: "1.5h", spares: "2" },
    { timeoutSeconds: 90, idleTimeoutSeconds: 5400, spares: 2 },
  ],
  [{ url, type: "SSE" }, { transport: "sse" }],
  [{ url, type: "StreamableHTTP" }, { transport: "http" }],
  [{ url, timeout: "45" }, { timeoutSeconds: 45 }],
  [{ url, timeout: "500ms" }, { timeoutSeconds: 0.5 }],
])("%j is read", (entry, config) => {
  expect(parseServer("a", entry)).toMatchObject({ config, warnings: [] });
});

test("~ and $HOME start a path in the home folder", () => {
  expect(targetOf({ command: "~/bin/srv", cwd: "$HOME/work" }, { HOME: "/home/me" })).toMatchObject({
    command: "/home/me/bin/srv",
    cwd: "/home/me/work",
  });
  expect(() => targetOf({ command: "x", envFile: "~/.env" }, { HOME: "/home/nobody" })).toThrow(
    "/home/nobody/.env",
  );
});

test("a header with a bare $NAME is never sent as typed", () => {
  const entry = { url, headers: { Authorization: "Bearer $KEY" } };
  expect(targetOf(entry, { KEY: "k" }).headers).toEqual({ Authorization: "Bearer k" });
  expect(() => targetOf(entry, {})).toThrow("missing variable KEY");
});

test.each([
  { url, headers: { Authorization: "Bearer ${cmd: keytool show wiki}" } },
  { url, headers: { Authorization: "Bearer ${api-key}" } },
  { url: "https://example.com/${team.id}" },
  { command: "x", env: { KEY: "${keychain:wiki}" } },
  { command: "x", env: { KEY: "${{ secrets.KEY }}" } },
  { command: "x", args: ["${user_config.key}"] },
])("the unknown reference in %j is an error", (entry) => {
  expect(() => configOf(entry)).toThrow("that Toolyard does not know");
});

test("a secret in a command that is a list is masked", () => {
  expect(maskDefinition({ command: ["x", "--token", "hunter2"] })).toEqual({
    command: ["x", "--token", "********"],
  });
});

describe.each([
  [{ url, timeout: 2000 }, { timeoutSeconds: 2000 }, "looks like milliseconds"],
  [{ command: "x", env: { A: "${HOST:localhost}" } }, { env: { A: "${HOST:localhost}" } }, "does not know"],
  [{ command: "x", args: ["${log.level}"] }, { args: ["${log.level}"] }, "does not know"],
])("%j, which can be read in two ways,", (entry, config, cause) => {
  test("keeps its meaning once saved, also when something else in it is edited", () => {
    expect(configOf(entry)).toMatchObject(config);
    expect(parseNewServer("a", { ...entry, disabled: true }, entry).config).toMatchObject(config);
  });

  test("is refused in a new entry", () => {
    expect(() => parseNewServer("a", entry)).toThrow(cause);
  });
});
