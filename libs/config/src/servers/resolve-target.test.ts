import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { childEnv } from "../environment/child-env.ts";
import { scratchPath } from "../files/scratch.fixture.ts";
import { type Env, parseServer, resolveTarget, type Target } from "../index.ts";

const url = "https://example.com/mcp";

function resolve(definition: object, env: Env = {}): Target {
  return resolveTarget(parseServer("a", definition).config, { env, cwd: "/srv/app", workspace: "/data/ws" });
}

describe("variables", () => {
  const env = { A: "one", EMPTY: "", HOME: "/home/me", PWD: "/stale", NESTED: "${A} $& $A" };

  test.each([
    ["${A}-${env:A}", "one-one"],
    ["${A:-x} ${UNSET:-x:-y} ${EMPTY:-x} ${env:UNSET:-}", "one x:-y x "],
    ["${EMPTY}", ""],
    ["${NESTED}", "${A} $& $A"],
    ["$A", "one"],
    ["$HOME/${A}", "/home/me/one"],
    ["$HOME\\x", "/home/me\\x"],
    ["$PWD", "/srv/app"],
    ["${PWD} ${workspaceFolder} ${workspaceFolderBasename}", "/srv/app /srv/app app"],
    ["${userHome}${/}a${pathSeparator}b", "/home/me/a/b"],
    ["${TOOLYARD_WORKSPACE}", "/data/ws"],
  ])("%s is %j in args and env", (text, value) => {
    expect(resolve({ command: "tool", args: [text], env: { X: text } }, env)).toMatchObject({
      args: [value],
      env: { X: value },
    });
  });

  test.each(["pa$A", "$A b", "$Abc", "$1", "$$", "$a/b", "${1}", "${a.b}", "${A"])(
    "%s stays as typed",
    (text) => {
      expect(resolve({ command: "tool", args: [text] }, env)).toMatchObject({ args: [text] });
    },
  );

  test("every missing one is named at once", () => {
    const definition = {
      command: "${A}",
      args: ["$B", "${constructor}"],
      env: { X: "${env:C}${A}" },
      cwd: "${D}",
    };
    expect(() => resolve(definition)).toThrow("missing variables A, B, constructor, C, D;");
  });

  test.each([
    "${TOOLYARD_TOKEN}",
    "$TOOLYARD_CLIENT_TOKEN",
    "${env:toolyard_secret_key}",
    "${TOOLYARD_WORKER_KEY:-x}",
    "${TOOLYARD_REDIS_URL_FILE}",
    "${TOOLYARD_AUDIT_URL}",
    "${TOOLYARD_HUB_TOKEN}",
  ])("%s is refused", (text) => {
    expect(() => resolve({ command: "tool", args: [text] }, { TOOLYARD_TOKEN: "x" })).toThrow("own secrets");
  });
});

describe("a stdio server", () => {
  test("inherits only the allow-list", () => {
    const parent = { HOME: "/h", PATH: "/bin", TERM: "xterm", AWS_SECRET: "x", TOOLYARD_TOKEN: "y" };
    expect(resolve({ command: "tool", env: { TERM: "dumb" }, cwd: "sub" }, parent)).toEqual({
      transport: "stdio",
      command: "tool",
      args: [],
      cwd: "/srv/app/sub",
      secrets: [],
      credentials: [],
      hasCredentialInArgs: false,
      env: { HOME: "/h", PATH: "/bin", TERM: "dumb" },
    });
  });

  test("on Windows, names match in any case", () => {
    const parent = { Path: "C:\\old", SystemRoot: "C:\\Windows", SHELL: "x" };
    expect(childEnv(parent, { path: "C:\\new" }, "tool", "win32")).toEqual({
      SYSTEMROOT: "C:\\Windows",
      path: "C:\\new",
    });
  });

  test("gets its envFile under its env, without Toolyard's secrets", () => {
    const envFile = scratchPath(".env");
    writeFileSync(
      envFile,
      '\uFEFFA=file\r\n# Note\r\nB=file\r\nAPI_KEY="from ${file}"\r\nTOOLYARD_TOKEN=own\r\n',
    );
    const target = resolve({ command: "tool", envFile, env: { B: "env" } });
    expect(target).toHaveProperty("env", { A: "file", B: "env", API_KEY: "from ${file}" });
    expect(target.secrets).toEqual(["file", "from ${file}"]);
  });

  test.each([
    ["a line of spaces", "A=1\n  \nB=2"],
    ["old Mac line ends", "# Keys\rA=1\rB=2\r"],
    ["settings that are commented out", "A=1\n  # C=3\nB=2\n# D=4"],
    ["a line with no value", "A=1\nC\nB=2"],
    ["export, tabs and spaces", "export A = 1\n\tB=2"],
  ])("gets the variables of an envFile with %s", (_, text) => {
    const envFile = scratchPath(".env");
    writeFileSync(envFile, text);
    expect(resolve({ command: "tool", envFile })).toHaveProperty("env", { A: "1", B: "2" });
  });

  test.each([
    [{ command: "tool", envFile: "absent.env" }, 'named by "envFile": it does not exist'],
    [{ command: "${UNSET:-}" }, '"command" is empty'],
    [{ command: "tool", env: { A: "a\0b" } }, "NUL character"],
  ])("%j is refused", (definition, message) => {
    expect(() => resolve(definition)).toThrow(message);
  });

  test("has whatever may be a secret listed, but no path or common word", () => {
    const definition = {
      command: "tool",
      args: [
        "$HOME/x",
        "$PWD",
        "${DATA}",
        "--port",
        "8080",
        "--api-key",
        "from-flag",
        "postgres://me:from%40url@db/app",
      ],
      env: {
        ID: "${CUSTOMER}",
        PGPASSWORD: "from-env",
        MODE: "${MODE}",
        REGION: "eu-west-1",
        USE_AUTH: "true",
        KEY: "/k/key.pem",
      },
    };
    const { secrets } = resolve(definition, {
      HOME: "/home/me",
      DATA: "/data",
      CUSTOMER: "from-variable",
      MODE: "production",
    });
    expect(secrets.toSorted()).toEqual([
      "eu-west-1",
      "from%40url",
      "from-env",
      "from-flag",
      "from-variable",
      "from@url",
    ]);
  });
});

describe("an HTTP server", () => {
  test("says that its transport is to be detected when the entry states none", () => {
    const target = resolve({ url: "${URL}" }, { URL: "https://example.com/sse?a=1\n" });
    expect(target).toMatchObject({
      transport: "http",
      detect: true,
      url: new URL("https://example.com/sse?a=1"),
    });
  });

  test("has headers trimmed, empty ones left out and a bare $NAME filled in", () => {
    const headers = { Authorization: "Bearer ${TOKEN}", Optional: "${UNSET:-}", Bare: "$TOKEN" };
    expect(resolve({ url, headers }, { TOKEN: "abc\n" })).toHaveProperty("headers", {
      Authorization: "Bearer abc",
      Bare: "abc",
    });
  });

  test("sends the URL's credentials as Basic, unless a header is given", () => {
    const address = "https://me:p%40ss@example.com/mcp";
    expect(resolve({ url: address })).toMatchObject({
      url: new URL(url),
      headers: { Authorization: `Basic ${btoa("me:p@ss")}` },
    });
    expect(resolve({ url: address, headers: { authorization: "x" } })).toHaveProperty("headers", {
      authorization: "x",
    });
  });

  test.each([
    [{ url: "${V}" }, "ftp://hunter2", "must start with http://"],
    [{ url: "${V}" }, "ws://hunter2", "WebSocket"],
    [{ url: "http://host:${V}" }, "hunter2", "not a valid URL"],
    [{ url, headers: { A: "${V}" } }, "hunter2\r\nB: c", '"headers.A" has a line break'],
  ])("%j with %j is refused without quoting it", (definition, value, message) => {
    expect(() => resolve(definition, { V: value })).toThrow(message);
    expect(() => resolve(definition, { V: value })).not.toThrow("hunter2");
  });

  test("has its secrets listed", () => {
    const headers = { Authorization: "Bearer from-header", Accept: "application/json" };
    const { secrets } = resolve({ url: `${url}?key=from-query&v=1`, headers });
    expect(secrets).toEqual(["Bearer from-header", "from-header", "from-query"]);
  });
});

// Each is long enough to outlast the test if its cost were the square of its length.
describe("a long run of references that are never closed", () => {
  test("stays as typed in an argument", () => {
    const open = "${A:-.$.".repeat(150_000);
    const target = resolve({ command: "tool", args: [`\${A}${open}`] }, { A: "one" });
    expect(target).toMatchObject({ args: [`one${open}`] });
  });

  test("is refused in a command", () => {
    expect(() => resolve({ command: `tool ${"${".repeat(300_000)}` })).toThrow("does not know");
  });
});
