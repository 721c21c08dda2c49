import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { onTerminal } from "../e2e/cli-harness.ts";
import { fixture, home, toolyard } from "../e2e/harness.ts";

const url = "https://mcp.example.com/mcp";
const saved = (user) => JSON.parse(readFileSync(user.serversFile, "utf8")).mcpServers;

test("a URL gets a name from its host, or the one that is given", async () => {
  const user = home();

  for (const words of [[url], [" http://devbox:8080/mcp\n"], ["first", url], [url, "--name", "second"]]) {
    expect(await user.run(["mcp", "add", ...words])).toMatchObject({ code: 0, stderr: "" });
  }

  expect(saved(user)).toEqual({
    example: { url },
    devbox: { url: "http://devbox:8080/mcp" },
    first: { url },
    second: { url },
  });
});

test("adding and listing contact no server and start none", async () => {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const user = home();
  const started = join(user.dir, "started");

  await user.run(["mcp", "add", `http://127.0.0.1:${server.address().port}/mcp`]);
  await user.run(["mcp", "add", "toucher", "--", "touch", started]);
  const { stdout } = await user.run(["mcp", "list"]);

  expect(stdout).toMatch(/^localhost +http +idle\ntoucher +stdio +idle\n$/);
  expect([connections, existsSync(started)]).toEqual([0, false]);
  await user.run(["mcp", "list", "--check"]);
  expect([connections > 0, existsSync(started)]).toEqual([true, true]);
});

test("a script given by a relative path still runs from another folder", async () => {
  const user = home();
  writeFileSync(join(user.dir, "server.mjs"), `import ${JSON.stringify(fixture("plain").args[0])};`);

  await user.run(["mcp", "add", "--name", "near", "--", "node", "server.mjs"]);

  expect(await user.run(["mcp", "run", "near", "echo"], { cwd: user.dataDir })).toMatchObject({
    stdout: "{}\n",
  });
});

test("a gateway that runs on the same file serves what is added, and the file keeps its comments", async () => {
  const running = await toolyard({ servers: '{\n  // Ours.\n  "mcpServers": {}\n}\n' });
  const { command, args } = fixture("plain");

  await running.home.run(["mcp", "add", "plain", "--", command, ...args]);

  await expect.poll(running.toolNames).toContain("plain__echo");
  expect(readFileSync(running.home.serversFile, "utf8")).toContain("// Ours.");
});

test.each([
  ["a token", "s3cret-value\r", { url, headers: { Authorization: "Bearer s3cret-value" } }],
  [
    "a pasted header value",
    " Bearer s3cret-value \r",
    { url, headers: { Authorization: "Bearer s3cret-value" } },
  ],
  ["Enter alone", "\r", { url }],
])("on a terminal, the prompt takes %s and shows no token", async (_what, keys, definition) => {
  const user = home();
  const running = onTerminal(user, ["mcp", "add", url]);
  await running.printed(/Bearer token/);

  running.type(keys);

  expect(await running.exited).toBe(0);
  expect(saved(user)).toEqual({ example: definition });
  expect(running.stdout).not.toContain("s3cret");
});

test("Ctrl-C at the prompt adds nothing, and brings the cursor back", async () => {
  const user = home();
  const running = onTerminal(user, ["mcp", "add", url]);
  await running.printed(/Bearer token/);

  running.type("half\x03");

  expect(await running.exited).toBe(130);
  expect(existsSync(user.serversFile)).toBe(false);
  expect(running.stdout.lastIndexOf("\x1b[?25h")).toBeGreaterThan(running.stdout.lastIndexOf("\x1b[?25l"));
});

test("with --token there is no prompt, and a variable stays a variable", async () => {
  const user = home();

  expect(await onTerminal(user, ["mcp", "add", url, "--token", "${KEY}"]).exited).toBe(0);

  expect(saved(user)).toEqual({ example: { url, headers: { Authorization: "Bearer ${KEY}" } } });
});
