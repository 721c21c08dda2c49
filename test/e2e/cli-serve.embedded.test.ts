import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { apiClient } from "../support/api-client.mjs";
import { startGateway } from "../support/embedded.mjs";
import { refusal } from "./cli-harness.ts";
import { client, fixture, home, textOf } from "./harness.ts";

/** Starts the gateway with no tokens but those given, and reads the config that it prints. */
async function serve(user, args = [], env = {}) {
  const running = await startGateway(user, args, env);
  onTestFinished(() => running.stop());
  const [config] = await running.printed(/^{$.*?^}$/ms);
  const { url, headers } = JSON.parse(config).mcpServers.toolyard;
  const printed = {
    config,
    url,
    token: headers.Authorization.replace("Bearer ", ""),
    admin: /^Admin token.*: (\S+)$/m.exec(running.stdout)?.[1],
  };
  return { running, printed };
}

test("serve prints its URL, each server's state, and a config that works as it is", async () => {
  const plain = fixture("plain");
  const servers = {
    plain,
    gone: { command: "no-such-command" },
    keyed: { ...plain, env: { KEY: "${NO_SUCH_KEY}" } },
    off: { ...plain, disabled: true },
  };
  const user = home({ servers });

  const { running, printed } = await serve(user);

  expect(running.stdout.split("\n").slice(0, 7)).toEqual([
    expect.stringMatching(/^Toolyard is listening on http:\/\/127\.0\.0\.1:\d+\/mcp$/),
    "",
    `Servers, from ${user.serversFile}:`,
    expect.stringMatching(/^ {2}plain +stdio +ready +\d+ tools$/),
    expect.stringMatching(/^ {2}gone +stdio +down .*"no-such-command"/),
    expect.stringMatching(/^ {2}keyed +stdio +skipped .*NO_SUCH_KEY/),
    expect.stringMatching(/^ {2}off +stdio +disabled$/),
  ]);
  // Toolyard reads the same format as the clients do, so it can take the text unedited.
  const pasted = await home({ servers: printed.config }).run([
    "mcp",
    "run",
    "toolyard",
    "plain__echo",
    "a=1",
  ]);
  expect(pasted).toEqual({ code: 0, stdout: '{"a":1}\n', stderr: "" });
  const remove = async (token) =>
    (await apiClient(running.url).api("DELETE", "/servers/off", undefined, { token })).status;
  expect([await remove(printed.token), await remove(printed.admin)]).toEqual([403, 204]);
});

test("with no mcp.json, a client writes and reads a file in the workspace", async () => {
  const user = home();
  const { running, printed } = await serve(user);
  const connected = await client("SDK 1", printed.url, { token: printed.token });

  await connected.callTool({
    name: "filesystem__write_file",
    arguments: { path: "note.txt", content: "hi" },
  });

  expect(running.stdout).toContain("bundled default");
  expect(readFileSync(join(user.dataDir, "workspace/note.txt"), "utf8")).toBe("hi");
  const read = await connected.callTool({
    name: "filesystem__read_text_file",
    arguments: { path: "note.txt" },
  });
  expect(textOf(read)).toBe("hi");
});

test("tokens are generated once for a data directory, and kept", async () => {
  const user = home({ servers: {} });
  async function tokens(args) {
    const { running, printed } = await serve(user, args);
    await running.stop();
    return [printed.token, printed.admin];
  }

  const first = await tokens([]);

  expect(await tokens([])).toEqual(first);
  const all = [...first, ...(await tokens(["--data-dir", "other"]))];
  expect(new Set(all).size).toBe(4);
  for (const token of all) expect(token).toMatch(/^ty_[\w-]{43}$/);
});

test.each([
  ["flags", ["--token", "s3cret-admin", "--client-token", "s3cret-client"], {}],
  [
    "the environment and a file",
    [],
    { TOOLYARD_TOKEN_FILE: "token", TOOLYARD_CLIENT_TOKEN: "s3cret-client" },
  ],
])("tokens supplied by %s work, and are never printed", async (_how, args, env) => {
  const user = home({ servers: {} });
  writeFileSync(join(user.dir, "token"), "s3cret-admin\n");
  const { running } = await serve(user, [...args, "--log-level", "debug"], env);

  for (const token of ["s3cret-admin", "s3cret-client"]) {
    expect((await apiClient(running.url).api("GET", "/servers", undefined, { token })).status).toBe(200);
  }
  await running.stop();

  expect(running.stdout + running.stderr).not.toMatch(/s3cret|ty_/);
});

test("the printed config has the public URL, with /mcp once", async () => {
  const { printed } = await serve(home({ servers: {} }), ["--public-url", "https://mcp.example.com/mcp/"]);

  expect(printed.url).toBe("https://mcp.example.com/mcp");
});

test.each(["serve", "serve hub"])("%s on a port in use exits 1, and says what to do", async (command) => {
  const { running } = await serve(home({ servers: {} }));
  const { port } = new URL(running.url);

  const second = await home({ servers: { plain: fixture("plain") } }).run([
    ...command.split(" "),
    "--port",
    port,
  ]);

  expect(second).toEqual(refusal(1, `127.0.0.1:${port}: the port is in use. Choose another with --port.`));
});
