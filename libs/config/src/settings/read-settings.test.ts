import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchPath } from "../files/scratch.fixture.ts";
import { type Env, formatProblem, readSettings } from "../index.ts";

const SAMPLE = readFileSync(new URL("../samples/config.yaml", import.meta.url), "utf8");

const DEFAULTS = {
  toolNames: { separator: "__", maxLength: 64, onInvalid: "rename" },
  toolDiscovery: { mode: "auto", strategy: "auto", threshold: 24, maxActiveTools: 300, learn: true },
  profiles: new Map(),
  nodes: new Map(),
  filterWebhooks: new Map(),
  scripts: new Map(),
  scriptLimits: { calls: 250, cpu_time: 5, memory: 128, timeout: 300 },
  approvals: { timeoutSeconds: 600, replyAfterSeconds: 45 },
  audit: { retentionSeconds: 2_592_000, recordsArguments: false },
  timeoutSeconds: 60,
  isTimeoutSet: false,
  logErrors: false,
  discoveryTimeoutSeconds: 30,
  drainSeconds: 25,
  sessionTimeoutSeconds: 3600,
  chat: { maxSteps: 20, timeoutSeconds: 900, maxResultCharacters: 30_000, retentionSeconds: 86_400 },
  jobTimeoutSeconds: 3600,
  jobRetentionSeconds: 86_400,
  registryUrl: "https://registry.modelcontextprotocol.io",
  serve: { host: "127.0.0.1", port: 8090, allowedHosts: [] },
  trustedProxies: [],
  authorizationServer: "toolyard",
  takesMetadataDocuments: true,
  node: { approvalMode: "prompt", passEnv: [] },
  models: { providers: new Map() },
  guardian: { timeoutSeconds: 90, classifyAllShell: false },
  image: {},
  search: { provider: "exa_mcp", fetchProvider: "jina", exa: {}, jina: {} },
};

function read(text: string, env: Env = {}) {
  const file = scratchPath("config.yaml");
  writeFileSync(file, text);
  return readSettings(file, env);
}

test("a missing file gives the defaults, unless it is required", async () => {
  const file = scratchPath("config.yaml");
  expect(await readSettings(file, {})).toEqual({ settings: DEFAULTS, problems: [] });
  await expect(readSettings(file, {}, { required: true })).rejects.toThrow("does not exist");
});

test.each(["", "# Nothing yet\n", "---\n", "serve:\n  # port: 1\ndrain_timeout:\n"])(
  "%j gives the defaults",
  async (text) => {
    expect(await read(text)).toEqual({ settings: DEFAULTS, problems: [] });
  },
);

test.each([
  ["as it is", SAMPLE],
  ["with a BOM", `\uFEFF${SAMPLE}`],
  ["with CRLF", SAMPLE.replaceAll("\n", "\r\n")],
  ["with a document marker", `---\n${SAMPLE}`],
])("every setting is read from the sample %s", async (_, text) => {
  expect(await read(text, { MCP_TIMEOUT: "90", MCP_LOG_ERRORS: "1" })).toEqual({
    problems: [],
    settings: {
      toolNames: { separator: "_", maxLength: 48, onInvalid: "skip" },
      toolDiscovery: {
        mode: "deferred",
        strategy: "portable",
        threshold: 40,
        maxActiveTools: 100,
        learn: true,
      },
      profiles: new Map([
        [
          "reviewers",
          {
            allow: ["github/*"],
            deny: ["github/delete_*"],
            pins: [],
            approval: { "github/merge_*": "prompt" },
            rate_limit: { calls: 100, seconds: 60 },
            filters: { secrets: "mask", webhooks: ["dlp"] },
          },
        ],
      ]),
      oidc: {
        issuer: "https://id.example.com",
        scopes: [],
        groups_claim: "groups",
        confirmation_timeout: 86_400,
        refresh: true,
        groups: [{ group: "eng", role: "member", profile: "reviewers" }],
      },
      nodes: new Map([
        ["build", { url: "https://build.example.com", token: "${BUILD_TOKEN}" }],
        ["laptop", { connection: "reverse", token: "${LAPTOP_TOKEN}", owner: "ada", shared: false }],
      ]),
      approvals: {
        timeoutSeconds: 120,
        replyAfterSeconds: 45,
        webhook: { url: "https://chat.example.com/hook", secret: "${HOOK_SECRET}" },
      },
      filterWebhooks: new Map([
        [
          "dlp",
          { url: "https://dlp.example.com", secret: "${DLP_SECRET}", timeout: 2, inspects: ["results"] },
        ],
      ]),
      scripts: DEFAULTS.scripts,
      scriptLimits: DEFAULTS.scriptLimits,
      audit: { retentionSeconds: 7_776_000, recordsArguments: true },
      timeoutSeconds: 90,
      isTimeoutSet: true,
      logErrors: true,
      discoveryTimeoutSeconds: 12.5,
      drainSeconds: 5,
      sessionTimeoutSeconds: 900,
      chat: { maxSteps: 5, timeoutSeconds: 120, maxResultCharacters: 1000, retentionSeconds: 3600 },
      jobTimeoutSeconds: 7200,
      jobRetentionSeconds: 600,
      registryUrl: "https://registry.example.com/mcp",
      serve: {
        host: "localhost",
        port: 9000,
        publicUrl: "https://tools.example.com",
        allowedHosts: ["tools.internal", "devbox:9000"],
      },
      trustedProxies: ["10.0.0.0/8"],
      authorizationServer: "provider",
      takesMetadataDocuments: false,
      node: { approvalMode: "auto", passEnv: ["GH_TOKEN"] },
      models: {
        defaultProvider: "local",
        providers: new Map([
          ["local", { type: "openai-compatible", baseUrl: "http://127.0.0.1:11434/v1", model: "qwen3" }],
          ["work", { type: "openai", apiKeyEnv: "WORK_KEY" }],
        ]),
      },
      guardian: {
        provider: "work",
        model: "judge",
        baseUrl: "https://models.example.com/v1",
        policyPath: "/etc/policy.txt",
        timeoutSeconds: 20,
        classifyAllShell: true,
      },
      image: { provider: "work", model: "painter" },
      search: {
        provider: "exa_mcp",
        fetchProvider: "exa_mcp",
        exa: { apiKey: "${EXA_KEY}" },
        jina: { baseUrl: "https://reader.example.com" },
      },
    },
  });
});

test("max_active_tools: 0 means the default", async () => {
  expect(await read("tool_discovery:\n  max_active_tools: 0\n")).toEqual({
    settings: DEFAULTS,
    problems: [],
  });
});

test("a duration takes a unit, and a quoted number is a number", async () => {
  const text = 'discovery_timeout: 5000s\njob_retention: 2d\ndrain_timeout: "0"\nserve:\n  port: "80"\n';
  expect(await read(text, { MCP_TIMEOUT: "5m" })).toMatchObject({
    settings: {
      discoveryTimeoutSeconds: 5000,
      jobRetentionSeconds: 172_800,
      drainSeconds: 0,
      serve: { port: 80 },
      timeoutSeconds: 300,
    },
    problems: [],
  });
});

test("unknown keys and milliseconds warn", async () => {
  const text = "port: 1\ntool_names:\n  maxLength: 20\ndrain_timeout: 5000\n";
  const { settings, problems } = await read(text, { MCP_TIMEOUT: "30000" });
  expect(settings.timeoutSeconds).toBe(30_000);
  expect(problems.map(formatProblem)).toEqual([
    expect.stringContaining('config.yaml:1: unknown key "port"'),
    expect.stringContaining(
      'config.yaml:3: unknown key "tool_names.maxLength" is ignored; write "max_length"',
    ),
    expect.stringContaining('config.yaml:4: "drain_timeout" is 5000, which looks like milliseconds'),
    expect.stringContaining("MCP_TIMEOUT is 30000, which looks like milliseconds"),
  ]);
});

test.each([
  ["profiles:\n  a:\n    denny: [x]", ':2: "profiles.a" has no key "denny"'],
  ["profiles:\n  a:\n    allow:\n    # - x\n    deny: [y]", ':3: "profiles.a.allow" must be a list'],
  ["profiles:\n  a b: { allow: [x] }", ':2: "profiles.a…" must be named with letters'],
  ["auth:\n  authorization_server: provider", ':2: "auth.authorization_server" can be provider only if'],
  ["auth:\n  oidc:\n    client_id: x", ':2: "auth.oidc.issuer" must be'],
  ["tool_discovery:\n  mode: lazy", ':2: "tool_discovery.mode" must be auto, eager or deferred'],
  ["tool_discovery:\n  threshold: -1", ':2: "tool_discovery.threshold" must be a whole number'],
  ["tool_names:\n  separator: .", ':2: "tool_names.separator" must be 1 to 8 letters'],
  ["tool_names:\n  max_length: 15", ':2: "tool_names.max_length" must be a whole number from 16 to 128'],
  ["tool_names:\n  on_invalid: Skip", ':2: "tool_names.on_invalid" must be rename or skip'],
  ['serve:\n  port: "http"', ':2: "serve.port" must be a whole number from 0 to 65535'],
  ["serve:\n  public_url: hunter2", ':2: "serve.public_url" must be a URL'],
  [
    "serve:\n  allowed_hosts:\n    - a\n    - https://hunter2",
    ':4: "serve.allowed_hosts[1]" must be a host name',
  ],
  ["serve:\n  mcp:\n    approval_mode: yolo", ':3: "serve.mcp.approval_mode" must be prompt or auto'],
  ["serve:\n  port:80", ':1: "serve" must hold indented "key: value" lines, with a space after each colon'],
  ["discovery_timeout: soon", ':1: "discovery_timeout" must be a duration'],
  ["- hunter2", ':1: the file must hold "key: value" lines'],
  ["serve:\n\tport: 80", ":2: invalid YAML: a tab"],
  ["serve:\n\u00a0\u00a0port: 80", ":2: invalid YAML: a non-breaking"],
  ["serve:\n  host: “hunter2”", ":2: invalid YAML: curly quotes"],
  ["```yaml\nserve:\n```", ":1: invalid YAML: a Markdown code fence"],
  ["a: 1\na: hunter2", ":2: invalid YAML: a key appears twice"],
  ["a: 1\n---\nb: 2", ":2: invalid YAML: a second document"],
  ['a: "hunter2', ":1: invalid YAML: a closing quote"],
  ["a: *hunter2", ": invalid YAML: an alias"],
])("%j is refused with its line and cause", async (text, message) => {
  const error = String(await read(text).catch((thrown) => thrown));
  expect(error).toContain(`config.yaml${message}`);
  expect(error).not.toContain("hunter2");
});

test.each([
  ["MCP_TIMEOUT", "soon"],
  ["MCP_TIMEOUT", "0"],
  ["MCP_LOG_ERRORS", "maybe"],
])("%s=%s is refused", async (name, value) => {
  await expect(read("", { [name]: value })).rejects.toThrow(`${name} must be`);
});

test.each([
  ["nodes: { box: { token: t, private: true } }", 'has no key "private"'],
  ["nodes: { box: { token: t, connection: direct } }", "is needed for a direct node"],
  ["nodes: { box: { token: t, connection: reverse, url: 'http://box' } }", "is only for a direct node"],
  ["nodes: { box: { owner: ada } }", "must be the node's token"],
  ["nodes: { a__b: { token: t } }", "must be named with up to 32 letters and digits"],
  ["profiles: { p: { approval: prompt } }", "must give a mode for each pattern"],
  ["profiles: { p: { approval: { a/b: ask } } }", "must be prompt or auto"],
])("%s is refused, and never read as something laxer", async (text, reason) => {
  await expect(read(text)).rejects.toThrow(reason);
});

test("TOOLYARD_REGISTRY_URL beats the file, and may be the URL of the registry's API", async () => {
  const { settings } = await read(SAMPLE, { TOOLYARD_REGISTRY_URL: "http://localhost:8080/v0.1/servers" });
  expect(settings.registryUrl).toBe("http://localhost:8080");
});

test.each([
  "registry.example.com",
  "ftp://example.com",
  "https://me:pw@example.com",
  "https://example.com?a=1",
])("%s is refused as the registry's URL", async (url) => {
  await expect(read(`registry:\n  url: ${url}`)).rejects.toThrow('"registry.url" must be a URL');
  await expect(read("", { TOOLYARD_REGISTRY_URL: url })).rejects.toThrow(
    "TOOLYARD_REGISTRY_URL must be a URL",
  );
});

const textOf = (length) => "x".repeat(length);
const patternsOf = (count) => Array.from({ length: count }, (_, at) => `s/t${at}`);
const marksOf = (patterns) => Object.fromEntries(patterns.map((pattern) => [pattern, "prompt"]));
const profile = (rules) => ({ profiles: { p: rules } });
const node = (fields) => ({ nodes: { box: { token: "t", ...fields } } });

test.each([
  ["tool_names.separator", 8, (size) => ({ tool_names: { separator: textOf(size) } })],
  ["tool_names.max_length", 128, (size) => ({ tool_names: { max_length: size } })],
  ["max_active_tools", 2000, (size) => ({ tool_discovery: { max_active_tools: size } })],
  ["a rate limit's window", 86_400, (size) => profile({ rate_limit: { calls: 1, seconds: size } })],
  ["a profile's name", 64, (size) => ({ profiles: { [textOf(size)]: {} } })],
  ["a profile's description", 500, (size) => profile({ description: textOf(size) })],
  ["a list of patterns", 2000, (size) => profile({ allow: patternsOf(size) })],
  ["a pattern", 500, (size) => profile({ deny: [textOf(size)] })],
  ["the patterns for approval", 2000, (size) => profile({ approval: marksOf(patternsOf(size)) })],
  ["a pattern for approval", 500, (size) => profile({ approval: marksOf([textOf(size)]) })],
  ["a node's id", 32, (size) => ({ nodes: { [textOf(size)]: { token: "t" } } })],
  ["a node's description", 500, (size) => node({ description: textOf(size) })],
  ["a node's URL", 2000, (size) => node({ url: "http://127.0.0.1/".padEnd(size, "x") })],
])("%s is taken at its limit of %d, and past it the refusal names that", async (_what, most, settingsOf) => {
  expect((await read(JSON.stringify(settingsOf(most)))).problems).toEqual([]);
  await expect(read(JSON.stringify(settingsOf(most + 1)))).rejects.toThrow(new RegExp(` ${most}\\b`));
});

test.each([
  [24 * 86_400 - 1, 24 * 86_400 - 1],
  [24 * 86_400 + 1, 24 * 86_400],
])("durations are capped at 24 days, but for the audit log's: %d s is read as %d", async (given, capped) => {
  const keys = ["discovery_timeout", "drain_timeout", "session_timeout", "job_timeout", "job_retention"];
  const file = {
    ...Object.fromEntries(keys.map((key) => [key, given])),
    approvals: { timeout: given },
    guardian: { timeout_seconds: given },
    chat: { timeout: given, retention: given },
    audit: { retention: given },
  };

  expect((await read(JSON.stringify(file), { MCP_TIMEOUT: String(given) })).settings).toMatchObject({
    timeoutSeconds: capped,
    discoveryTimeoutSeconds: capped,
    drainSeconds: capped,
    sessionTimeoutSeconds: capped,
    jobTimeoutSeconds: capped,
    jobRetentionSeconds: capped,
    approvals: { timeoutSeconds: capped },
    guardian: { timeoutSeconds: capped },
    chat: { timeoutSeconds: capped, retentionSeconds: capped },
    audit: { retentionSeconds: given },
  });
});

test("a registry's URL loses the slashes at its end, and keeps a long run of them elsewhere", async () => {
  const url = `http://localhost${"/".repeat(500_000)}a`;
  const { settings } = await read("", { TOOLYARD_REGISTRY_URL: `${url}/v0.1//` });
  expect(settings.registryUrl).toBe(url);
});

test.each([
  ["brackets", (levels: number) => `other: ${"[".repeat(levels - 1)}1${"]".repeat(levels - 1)}`],
  [
    "indentation",
    (levels: number) => `${Array.from({ length: levels }, (_, at) => `${" ".repeat(at)}a:`).join("\n")} 1`,
  ],
])("nesting by %s is taken up to 64 levels", async (_name, nested) => {
  expect((await read(nested(64))).settings).toEqual(DEFAULTS);
  await expect(read(nested(65))).rejects.toThrow("nested deeper than 64 levels");
});

test.each(["[", "{", "- ", "? ", "a: ", "[{a: "])("nesting by %j without end is refused", async (unit) => {
  await expect(read(unit.repeat(20_000))).rejects.toThrow("config.yaml:1: nested deeper than 64 levels");
});
