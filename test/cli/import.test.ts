import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { GATEWAY_SETUPS, mcpCommand, refusal } from "../e2e/cli-harness.ts";
import { fixture } from "../e2e/harness.ts";

const { command, args } = fixture("plain");
const plain = { command, args };

function write(user, name, content) {
  const file = join(user.dir, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
}

function installClients(user) {
  const keyed = { command, args: [...args, "--token", "s3cret-value"] };
  write(user, ".cursor/mcp.json", {
    mcpServers: { db: keyed, toolyard: { url: "http://127.0.0.1:8090/mcp" } },
  });
  write(
    user,
    ".codex/config.toml",
    `[mcp_servers.database]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(keyed.args)}\ndisabled_tools = ["crash"]`,
  );
  write(user, ".claude.json", { projects: { [user.dir]: { mcpServers: { notes: plain } } } });
}

describe.each(GATEWAY_SETUPS)("%s", (setup) => {
  test("with no file, the clients' servers are shown, and added once with --yes", async () => {
    const { mcp, listed, user } = await mcpCommand(setup);
    installClients(user);

    const shown = await mcp("import");
    expect(shown.stdout).toMatch(/database +Codex, Cursor .*--token \*+\n +without crash\n/);
    expect(shown.stdout).toContain('Left out "toolyard"');
    expect(JSON.stringify(shown)).not.toContain("s3cret-value");
    expect(await listed()).toEqual([]);

    expect(await mcp("import", "--yes")).toMatchObject({ code: 0, stderr: "" });
    expect(await listed()).toMatchObject([
      { name: "notes", definition: { cwd: user.dir } },
      { name: "database" },
    ]);
    expect((await mcp("run", "database", "crash")).code).toBe(1);
    expect((await mcp("run", "database", "echo")).code).toBe(0);
    expect((await mcp("import", "--yes")).stdout).toContain("There is nothing to add.");
  });

  test("a project's server runs in its project, with the secret that was typed for it", async () => {
    const { mcp, listed, user, onTerminal } = await mcpCommand(setup);
    const inputs = [{ id: "key", description: "The wiki's key", password: true }];
    const wiki = { command, args: [...args, "${workspaceFolder}"], env: { KEY: "${input:key}" } };
    write(user, "proj/.vscode/mcp.json", { inputs, servers: { wiki } });

    const running = onTerminal("import", "proj/.vscode/mcp.json");
    await running.printed(/The wiki's key/);
    running.type("s3cret-value\r");

    expect(await running.exited).toBe(0);
    expect(running.stdout).not.toContain("s3cret-value");
    expect(await listed()).toMatchObject([{ definition: { env: { KEY: "${user:WIKI_KEY}" } } }]);
    const project = join(user.dir, "proj");
    expect(JSON.parse((await mcp("run", "wiki", "surroundings")).stdout)).toMatchObject({
      args: [project],
      cwd: project,
      env: { KEY: "s3cret-value" },
    });
  });
});

test("standard input and add-json are read as a file is", async () => {
  const { mcp, listed, user } = await mcpCommand(GATEWAY_SETUPS[0]);
  const entry = { type: "local", command: [command, ...args], timeout: 2000, tools: ["echo"] };
  const piped = user.start(["mcp", "import", "-", "--from", "copilot"]);
  piped.child.stdin.end(JSON.stringify({ piped: entry }));

  expect(await piped.exited).toBe(0);
  expect(await mcp("add-json", "typed", JSON.stringify(entry))).toEqual(refusal(1, '"2000ms" or "2000s"'));
  expect((await mcp("add-json", "typed", JSON.stringify(entry), "--from", "copilot")).code).toBe(0);
  const definition = { ...plain, timeout: "2s", includeTools: ["echo"] };
  expect(await listed()).toMatchObject([
    { name: "piped", definition },
    { name: "typed", definition },
  ]);
});

test("on a terminal the user chooses, and a broken config does not stop the others", async () => {
  const { listed, user, onTerminal } = await mcpCommand(GATEWAY_SETUPS[0]);
  installClients(user);
  write(user, ".gemini/settings.json", "{ oops");

  const running = onTerminal("import");
  await running.printed(/Add these\?/);
  running.type(" \r");

  expect(await running.exited).toBe(1);
  expect(running.stdout).toContain("the servers of Gemini CLI are left out");
  expect(await listed()).toMatchObject([{ name: "database" }]);
});

test("a server may have the bundled default's name", async () => {
  const { mcp, listed, user } = await mcpCommand(GATEWAY_SETUPS[0], null);
  write(user, "theirs.json", { mcpServers: { filesystem: plain } });

  expect((await mcp("import", "theirs.json")).stdout).toBe('Added "filesystem".\n');
  expect(await listed()).toMatchObject([{ name: "filesystem", definition: plain }]);
});
