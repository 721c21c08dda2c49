import { existsSync, readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { toolyardWith } from "../e2e/discovery-harness.ts";
import { CLIENT_TOKEN, fixture, home, isAlive, reference, textOf, toolyard, until } from "../e2e/harness.ts";
import { issue } from "../e2e/team-harness.ts";
import { TOOLYARD } from "../support/home.mjs";
import { run } from "../support/processes.mjs";
import { freePort } from "../support/redis.mjs";

const SERVERS = { plain: fixture("plain") };

/** The SDK's client, which starts `toolyard stdio` in this home. */
async function bridged(era, user, args = [], { env, capabilities = {}, prepare } = {}) {
  const versionNegotiation = { mode: era === "modern" ? { pin: "2026-07-28" } : "legacy" };
  const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [TOOLYARD, "stdio", ...args],
    env: { PATH: process.env.PATH, HOME: user.dir, ...env },
  });
  prepare?.(client);
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name, args = {}, options) =>
    textOf(await client.callTool({ name, arguments: args }, options));
  return { client, call, pid: transport.pid };
}

const to = (era, { url }, options) =>
  bridged(era, home(), ["--url", url], { env: { TOOLYARD_TOKEN: CLIENT_TOKEN }, ...options });

/** A gateway on a port that it keeps when it is started again. */
async function restartable(servers = SERVERS) {
  const [host, args] = [home({ servers }), ["--port", `${await freePort()}`]];
  const start = (user = host) => toolyard({ home: user, args });
  return { start, running: await start() };
}

describe.each(["legacy", "modern"])("a %s client", (era) => {
  test("is served the local mcp.json with no socket, and its servers end with it", async () => {
    const user = home({
      servers: { ...SERVERS, mine: fixture("plain", { env: { KEY: "${user:MY_KEY}" } }) },
    });
    const { client, call, pid } = await bridged(era, user);

    await call("plain__set", { value: "kept" });

    expect(await call("plain__get")).toBe("kept");
    expect(await call("mine__set_up")).toContain("Run: toolyard secret set MY_KEY");
    // The listing goes on past a descriptor that closes meanwhile.
    const { stdout: descriptors } = await run("ls", ["-l", `/proc/${pid}/fd`]);
    const sockets = [...descriptors.matchAll(/socket:\[(\d+)/g)].map(([, inode]) => inode);
    expect(descriptors).toContain("state.db");
    const tcp = ["tcp", "tcp6"]
      .filter((name) => existsSync(`/proc/net/${name}`))
      .map((name) => readFileSync(`/proc/net/${name}`, "utf8"))
      .join();
    expect(sockets.filter((inode) => tcp.includes(` ${inode} `))).toEqual([]);
    const server = Number(await call("plain__pid"));
    await client.close();
    await expect.poll(() => [isAlive(pid), isAlive(server)]).toEqual([false, false]);
  });

  test("has its own state, gets progress, can cancel, and answers a server's question", async () => {
    const running = await toolyard({ servers: { ...SERVERS, all: reference("everything") } });
    const prepare = (client) =>
      client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "Ada" } }));
    const [one, other] = await Promise.all([
      to(era, running, { capabilities: { elicitation: {} }, prepare }),
      to(era, running),
    ]);
    await one.call("plain__set", { value: "mine" });
    const controller = new AbortController();

    const waiting = one.call(
      "plain__wait",
      {},
      { signal: controller.signal, onprogress: () => controller.abort() },
    );

    await expect(waiting).rejects.toThrow();
    await expect
      .poll(async () => (await running.api("GET", "/audit?subject=wait")).body.entries)
      .toMatchObject([{ outcome: "cancelled" }]);
    expect(await other.call("plain__get")).toBe("null");
    expect(await one.call("all__trigger-elicitation-request")).toContain("Ada");
  });

  test("waits out a restart, is told when a call's outcome is unknown, and hears of changes afterwards", async () => {
    const { running, start } = await restartable();
    let changes = 0;
    const prepare = (client) =>
      client.setNotificationHandler("notifications/tools/list_changed", () => void changes++);
    const { client, call } = await to(era, running, { prepare });
    if (era === "modern") await client.listen({ toolsListChanged: true });
    const started = `${running.home.dir}/started`;
    const cut = call("plain__wait", { started });
    await until(() => existsSync(started));

    await running.stop("SIGKILL");
    expect(await cut).toContain("The call may have run, and was not sent again.");
    const [answer] = await Promise.all([call("plain__echo", { a: 1 }), start()]);

    expect(answer).toContain('Server "plain" was restarted');
    expect(await call("plain__echo", { a: 1 })).toBe('{"a":1}');
    expect(readFileSync(started, "utf8").trim().split("\n")).toHaveLength(1);
    await expect.poll(() => changes).toBeGreaterThan(0);
    const before = changes;
    running.home.writeServers({ ...SERVERS, more: fixture("plain") });
    await expect.poll(() => changes).toBeGreaterThan(before);
  });
});

test("a session that the gateway cannot know is replaced, once, without the client's notice", async () => {
  const { running, start } = await restartable();
  const { call } = await to("legacy", running);
  await running.stop();

  await start(home({ servers: SERVERS }));

  await Promise.all([call("plain__set", { value: "new" }), call("plain__echo"), call("plain__echo")]);
  expect(await call("plain__get")).toBe("new");
});

test("a modern call gets the headers that its tool's schema asks for", async () => {
  const inputSchema = {
    type: "object",
    properties: { region: { type: "string", "x-mcp-header": "Region" } },
  };
  const { client, call } = await to("modern", await toolyardWith({ db: [{ name: "query", inputSchema }] }));
  await client.listTools();

  expect(await call("db__query", { region: "Zürich" })).toContain("Zürich");
});

test("piped lines are all answered, with their numbers exact, and a revoked token says what to do", async () => {
  const running = await toolyard({ servers: { exact: fixture("verbatim") } });
  const { token, id } = await issue(running, {});
  const input = [
    '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}',
    "",
    "not JSON",
    '{"jsonrpc":"2.0","id":"two","method":"tools/call","params":{"name":"exact__echo","arguments":{"n":12345678901234567890}}}',
  ].join("\r\n");
  const pipe = () => home().run(["stdio", "--url", running.url, "--token", token], { input });

  const { code, stdout } = await pipe();

  const answers = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([code, answers]).toMatchObject([
    0,
    [{ id: null, error: { code: -32700 } }, { id: 1 }, { id: "two" }],
  ]);
  expect(stdout).toContain('"n":12345678901234567890');
  await running.api("DELETE", `/tokens/${id}`);
  expect((await pipe()).stdout).toContain(
    `The token is not valid. To sign in again, run: toolyard login ${running.url}`,
  );
});
