import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { onTerminal, refusal } from "../e2e/cli-harness.ts";
import { fixture, home, isAlive, until } from "../e2e/harness.ts";

const plain = fixture("plain");
const servers = { tools: fixture("cli-tools"), dying: fixture("cli-tools", { args: ["die"] }) };

function expectEscaped(shown) {
  expect(shown).toMatch(/over\\u202ewritten/);
  expect(shown.replaceAll("\r\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
}

test.each([
  "run tools controls",
  "run tools controls --json",
  "run tools complain",
  "run tools refuse",
  "info tools",
  "list --check",
])("a server's control characters do not reach the terminal through mcp %s", async (line) => {
  const running = onTerminal(home({ servers }), ["mcp", ...line.split(" ")]);

  await running.exited;

  expectEscaped(running.stdout);
});

test("a server's control characters do not reach the terminal through serve, which Ctrl-C ends cleanly", async () => {
  const running = onTerminal(home({ servers }), ["serve", "--port", "0"]);
  await running.printed(/Admin token/);

  running.type("\x03");

  expect(await running.exited).toBe(0);
  expectEscaped(running.stdout);
});

test("into a pipe, text goes unchanged, and other content is described", async () => {
  const { stdout } = await home({ servers }).run([
    "mcp",
    "run",
    "tools",
    "controls",
    "structured",
    "picture",
  ]);

  expect(stdout).toBe(
    '\x1b]0;title\x07\x9b2J\rover\u202ewritten\n{\n  "answer": 42\n}\n[image image/png; --json prints it whole]\n',
  );
});

test("a mistyped parameter draws a warning, and is sent", async () => {
  expect(await home({ servers }).run(["mcp", "run", "tools", "typed", "txet=a"])).toEqual({
    code: 0,
    stdout: '{"txet":"a"}\n',
    stderr: 'warning: typed names no parameter "txet". Did you mean "text"?\n',
  });
});

test("the faults of other servers show in list, and nowhere else", async () => {
  const user = home({ servers: { plain, odd: { ...plain, colour: "red" }, broken: { url: 5 } } });

  expect(await user.run(["mcp", "run", "plain", "echo"])).toEqual({ code: 0, stdout: "{}\n", stderr: "" });
  const { stdout, stderr } = await user.run(["mcp", "list", "--json"]);
  expect(stderr).toMatch(/^warning: \S+mcp\.json:\d+: server "odd": .*"colour".*\n$/);
  expect(JSON.parse(stdout).servers[2]).toMatchObject({
    state: "invalid",
    error: expect.stringContaining("url"),
  });
});

test("a servers file that is missing or broken is named, even with TOOLYARD_URL set", async () => {
  const user = home({ servers: '{ "mcpServers": {\n  oops' });
  const env = { TOOLYARD_URL: "not used" };

  expect(await user.run(["mcp", "list"])).toEqual(refusal(1, "mcp.json:2"));
  expect((await user.run(["mcp", "list", "--mcp-config", "typo.json"], { env })).stderr).toContain(
    "typo.json yet",
  );
});

test("a pipe that its reader closes early is not a failure", async () => {
  const running = home({ servers }).start(["mcp", "info", "tools"]);

  running.child.stdout.destroy();

  expect([await running.exited, running.stderr]).toEqual([0, ""]);
});

test.each(["fresh", "session", "shared"])(
  "a %s server has ended by the time the command has",
  async (isolation) => {
    const { stdout } = await home({ servers: { plain: { ...plain, isolation } } }).run([
      "mcp",
      "run",
      "plain",
      "pid",
    ]);

    expect(stdout).toMatch(/^\d+\n$/);
    expect(isAlive(Number(stdout))).toBe(false);
  },
);

test("a server that is busy when the command is stopped ends with the command", async () => {
  const user = home({ servers: { plain: { ...plain, isolation: "shared" } } });
  const started = join(user.dir, "started");
  const running = user.start(["mcp", "run", "plain", "wait", `started=${started}`]);
  const pid = await until(() => existsSync(started) && Number(readFileSync(started, "utf8")));

  expect(await running.stop("SIGTERM")).toBe("SIGTERM");

  expect(isAlive(pid)).toBe(false);
});
