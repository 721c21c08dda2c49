import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { GATEWAY_SETUPS, mcpCommand, refusal } from "../e2e/cli-harness.ts";
import { fixture, MODE } from "../e2e/harness.ts";

const plain = fixture("plain");

describe.each(GATEWAY_SETUPS)("%s", (setup) => {
  test("a command is added, run, kept from being overwritten, replaced and removed", async () => {
    const { mcp, listed } = await mcpCommand(setup);
    const add = (...flags) =>
      mcp("add", "my tools", ...flags, "--", plain.command, ...plain.args, "--force", "a b");
    const processInfo = async () => JSON.parse((await mcp("run", "my tools", "surroundings")).stdout);

    expect(await add("--env", "MODE=a=b")).toEqual({
      code: 0,
      stdout: `Added "my tools". See its tools with: toolyard mcp info 'my tools'\n`,
      stderr: "",
    });
    expect(await add("--env", "MODE=other")).toEqual(refusal(1, "--force"));
    expect(await processInfo()).toMatchObject({ args: ["--force", "a b"], env: { MODE: "a=b" } });

    await add("--force", "--isolation", "shared");
    expect(await listed()).toMatchObject([{ name: "my tools", isolation: "shared" }]);

    expect(await mcp("remove", "my tool")).toEqual(refusal(1, 'Did you mean "my tools"?'));
    expect(await mcp("remove", "my tools")).toEqual({ code: 0, stdout: 'Removed "my tools".\n', stderr: "" });
    expect(await listed()).toEqual([]);
  });

  test("a remote server gets its --token and --header, and the token is never shown", async () => {
    const received = [];
    const server = createServer((request, response) => {
      received.push(request.headers);
      response.writeHead(500).end();
    }).listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    const { mcp } = await mcpCommand(setup);
    const url = `http://127.0.0.1:${server.address().port}/mcp`;

    const added = await mcp(
      "add",
      url,
      "--name",
      "far",
      "--token",
      "s3cret-value",
      "--header",
      "X-Team: blue",
    );
    const shown = await mcp("info", "far");

    expect(added.code).toBe(0);
    expect(received[0]).toMatchObject({ authorization: "Bearer s3cret-value", "x-team": "blue" });
    expect(shown.stdout).toContain(url);
    expect(JSON.stringify([added, shown, await mcp("list", "--json")])).not.toContain("s3cret-value");
  });

  test("import adds the good entries of another client's file, and keeps those that exist", async () => {
    const { mcp, listed, user } = await mcpCommand(setup, { mine: plain });
    const entries = {
      socket: { url: "ws://127.0.0.1/mcp" },
      "..": plain,
      mine: { command: "theirs" },
      keyed: { ...plain, env: { KEY: "${NO_SUCH_KEY}" } },
      good: { type: "stdio", ...plain },
    };
    writeFileSync(
      join(user.dir, "theirs.json"),
      `\uFEFF// VS Code\n{ "servers": ${JSON.stringify(entries)}, }`,
    );

    const { code, stdout, stderr } = await mcp("import", "theirs.json");

    expect(code).toBe(1);
    expect(stdout).toBe(
      'Kept the "mine" that you have. --force replaces it.\nAdded "keyed".\nAdded "good".\n',
    );
    expect(stderr).toMatch(
      /^error: theirs\.json:2: server "socket".*\nerror: "\.\.".*\n(warning: keyed: .*\n)?$/,
    );
    // With Redis it is a worker that finds the variable missing, a moment later.
    if (MODE === "embedded") expect(stderr).toContain("NO_SUCH_KEY");
    expect((await listed()).map(({ name, definition }) => [name, definition.command])).toEqual(
      ["mine", "keyed", "good"].map((name) => [name, plain.command]),
    );
  });

  test("list --check shows each server's state, and fails if one cannot be used", async () => {
    const { mcp } = await mcpCommand(setup, {
      plain,
      off: { ...plain, disabled: true },
      gone: { command: "no-such-command" },
    });

    const { code, stdout, stderr } = await mcp("list", "--check");

    expect({ code, stderr }).toEqual({ code: 1, stderr: "" });
    expect(stdout.split("\n")).toEqual([
      expect.stringMatching(/^plain +stdio +ready +\d+ tools$/),
      expect.stringMatching(/^off +stdio +disabled$/),
      expect.stringMatching(/^gone +stdio +down +.*"no-such-command" was not found/),
      "",
    ]);
    expect((await mcp("list")).code).toBe(0);
  });

  test("info shows how to call each tool, or why the server is down", async () => {
    const { mcp } = await mcpCommand(setup, {
      tools: fixture("cli-tools"),
      gone: { command: "no-such-command" },
    });

    const { code, stdout } = await mcp("info", "tools");
    const json = JSON.parse((await mcp("info", "tools", "--json")).stdout);

    expect(code).toBe(0);
    expect(stdout).toContain("\ntyped text=<string> [count=<integer>] [ratio=<number>]");
    expect(stdout).toContain("[limit=<integer|null>] [order=<up|down>]");
    expect(stdout).toContain("\n  The typed tool.\n\n");
    expect(json).toMatchObject({ name: "tools", state: "ready" });
    expect(json.tools[0]).toMatchObject({ name: "typed", inputSchema: { required: ["text"] } });
    expect(await mcp("info", "gone")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("was not found"),
    });
  });
});
