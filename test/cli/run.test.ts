import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { GATEWAY_SETUPS, mcpCommand, refusal } from "../e2e/cli-harness.ts";
import { fixture, isAlive, until } from "../e2e/harness.ts";

const plain = fixture("plain");
const tools = fixture("cli-tools");

describe.each(GATEWAY_SETUPS)("mcp run %s", (setup) => {
  test("types values by the tool's schema, and prints the result alone", async () => {
    const { mcp } = await mcpCommand(setup, { tools });
    const words = [
      "text=007",
      "count=7",
      "ratio=-1.5",
      "flag=True",
      "limit=null",
      "order=up",
      "tags=1",
      "tags=a=b",
    ];

    const { code, stdout, stderr } = await mcp(
      "run",
      "tools",
      "typed",
      ...words,
      "sizes=[1,2]",
      'options={"a":1}',
    );

    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(JSON.parse(stdout)).toEqual({
      text: "007",
      count: 7,
      ratio: -1.5,
      flag: true,
      limit: null,
      order: "up",
      tags: ["1", "a=b"],
      sizes: [1, 2],
      options: { a: 1 },
    });
    expect(await mcp("run", "tools", "typed", "count=1.5")).toEqual(
      refusal(2, '"count" must be of type integer'),
    );
  });

  test("takes a JSON object, a file and standard input", async () => {
    const { user } = await mcpCommand(setup, { plain });
    writeFileSync(join(user.dir, "a note.txt"), "héllo\r\n@-\n");
    const words = ['{"n": 1, "file": "replaced"}', "file=@~/a note.txt", "piped=@-", "handle=@@me"];

    const { stdout } = await user.run(["mcp", "run", "plain", "echo", ...words], { input: "from a pipe\n" });

    expect(JSON.parse(stdout)).toEqual({
      n: 1,
      file: "héllo\r\n@-\n",
      piped: "from a pipe\n",
      handle: "@me",
    });
  });

  test("runs several tools over one connection, which then ends", async () => {
    const { mcp } = await mcpCommand(setup, { plain });

    const { stdout, stderr } = await mcp("run", "plain", "pid", "set", "value=kept", "get", "pid");

    const pid = Number.parseInt(stdout, 10);
    expect({ stdout, stderr }).toEqual({ stdout: `${pid}\nset\nkept\n${pid}\n`, stderr: "" });
    await expect.poll(() => isAlive(pid)).toBe(false);
  });

  test("exits 1 at the first tool that fails, and says which were not run", async () => {
    const { mcp } = await mcpCommand(setup, { plain });

    expect(await mcp("run", "plain", "set", "value=1", "fail", "get")).toEqual({
      code: 1,
      stdout: "set\n",
      stderr: "it failed\nNot run: get.\n",
    });
    expect(await mcp("run", "plain", "set", "value=1", "crash", "get")).toEqual({
      code: 1,
      stdout: "set\n",
      stderr: expect.stringMatching(/^error: Server "plain" .*\nNot run: get\.\n$/s),
    });
  });

  test("suggests the nearest name, and runs nothing", async () => {
    const { mcp, user } = await mcpCommand(setup, { plain });
    const started = join(user.dir, "started");

    expect(await mcp("run", "plian", "echo")).toEqual(refusal(1, 'Did you mean "plain"?'));
    expect(await mcp("run", "plain", "wait", `started=${started}`, `gate=${started}`, "ecko")).toEqual(
      refusal(1, 'Did you mean "echo"?'),
    );
    expect(existsSync(started)).toBe(false);
  });

  test("--json prints the MCP result, or a list of them", async () => {
    const { mcp } = await mcpCommand(setup, { plain });
    const failed = { content: [{ type: "text", text: "it failed" }], isError: true };

    const one = await mcp("run", "plain", "fail", "--json");
    const two = await mcp("run", "--json", "plain", "echo", "id=1", "fail");

    expect([one.code, JSON.parse(one.stdout)]).toEqual([1, failed]);
    expect(JSON.parse(two.stdout)).toEqual([{ content: [{ type: "text", text: '{"id":1}' }] }, failed]);
  });

  test("Ctrl-C stops the call and its process", async () => {
    const { onTerminal, user } = await mcpCommand(setup, { plain });
    const started = join(user.dir, "started");
    const running = onTerminal("run", "plain", "wait", `started=${started}`);
    const pid = await until(() => existsSync(started) && Number(readFileSync(started, "utf8")));

    running.type("\x03");

    expect(await running.exited).toBe(130);
    expect(running.stdout.replace("^C", "").trim()).toBe("");
    await expect.poll(() => isAlive(pid)).toBe(false);
  });
});
