import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { serveGuarded } from "../fixtures/guarded.mjs";
import { serveIssuer } from "../fixtures/issuer.mjs";
import { textOf } from "../support/api-client.mjs";
import { browser } from "../support/browser.mjs";
import { connectClient } from "../support/clients.mjs";
import { submit } from "../support/consent.mjs";
import { ROOT } from "../support/home.mjs";
import { registerClient } from "../support/oauth-client.mjs";
import { freePort, startRedis } from "../support/redis.mjs";
import { openPage } from "./manual-page.ts";

const EVERYTHING = join(ROOT, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const WELCOME = /^({$.*?^})$.*Admin token .*?: (\S+)\n/ms;

async function call(url: string, token: string, name: string, args = {}): Promise<string> {
  const client = await connectClient("SDK 1", url, { token });
  try {
    return textOf(await client.callTool({ name, arguments: args }));
  } finally {
    await client.close();
  }
}

/** Runs every command of docs/start/getting-started.md, in a new home folder, with the `toolyard` on this PATH. */
export async function followGettingStarted(home: string, PATH: string): Promise<void> {
  mkdirSync(join(home, ".cursor"), { recursive: true });
  const mcpServers = { everything: { command: "node", args: [EVERYTHING] } };
  writeFileSync(join(home, ".cursor/mcp.json"), JSON.stringify({ mcpServers }));
  const [guarded, redis, port] = [
    await serveGuarded(await serveIssuer()),
    await startRedis(),
    await freePort(),
  ];
  onTestFinished(redis.remove);
  const placeholders = new Map([
    ["https://mcp.example.com/mcp", guarded.url],
    ["redis://127.0.0.1:6379", redis.url],
    // The test is the browser.
    ["login tickets", "login tickets --no-browser"],
    ["127.0.0.1:8090", `127.0.0.1:${port}`],
  ]);
  const env = { PATH, HOME: home, TOOLYARD_PORT: String(port) };
  const page = openPage("docs/start/getting-started.md", { cwd: home, env }, placeholders);

  // 1. Import your servers
  expect(await page.run()).toMatch(/everything +stdio +ready/);

  // 2. Connect a client
  const gateway = page.start();
  const [, config, adminToken] = await gateway.printed(WELCOME);
  const { url, headers } = JSON.parse(config).mcpServers.toolyard;
  const mine = headers.Authorization.replace("Bearer ", "");
  const echo = (token: string) => call(url, token, "everything__echo", { message: "hi" });
  expect(await echo(mine)).toBe("Echo: hi");

  // 3. Sign in to a server
  const login = page.start();
  const [link] = await login.printed(/^http\S+\/auth\?\S+(?=\n)/m);
  await browser("me").visit(link);
  expect([await login.exited, login.stdout]).toEqual([0, expect.stringMatching(/tickets +signed in/)]);
  await expect.poll(() => call(url, mine, "tickets__whoami")).toBe("me");

  // 4. Invite a teammate
  const [invitation = ""] = /^http\S+/m.exec(await page.run()) ?? [];
  const adasBrowser = browser();
  await submit(adasBrowser, invitation);
  const { access_token: adas } = await (await registerClient(new URL(url).origin)).connect(adasBrowser);
  expect(await echo(adas)).toBe("Echo: hi");
  expect(await call(url, adas, "tickets__sign_in")).toContain("/sign-in/server?name=tickets");

  // 5. Mount a node
  const line = await page.run();
  expect(line).toContain(`127.0.0.1:${port}`);
  await page.start(line).printed(/connected to the hub/);
  expect(await page.run()).toContain('Node "laptop" listed');

  // 6. Approve a command
  const waiting = page.start();
  const [, id] = await waiting.printed(/Waiting for approval (\w+),/);
  placeholders.set("approve ID", `approve ${id}`);
  expect(await page.run()).toContain("approved by admin");
  expect([await waiting.exited, waiting.stdout]).toEqual([0, expect.stringMatching(/^hello$/m)]);

  // 7. Move to Redis
  await gateway.interrupt();
  expect(await page.run()).toMatch(/^Copied \d+ keys and the audit log/);
  expect((await page.start().printed(WELCOME)).slice(1)).toEqual([config, adminToken]);
  await page.start().printed(/The worker is ready/);
  expect(await call(url, mine, "tickets__whoami")).toBe("me");
  await expect.poll(() => echo(adas)).toBe("Echo: hi");
  const asAdmin = { headers: { authorization: `Bearer ${adminToken}` } };
  const node = async () => (await fetch(new URL("/api/v1/nodes/laptop", url), asAdmin)).json();
  await expect.poll(node).toMatchObject({ state: "online" });
  placeholders.set("ty_…", adminToken);
  // That call was made before the move.
  expect(await page.run()).toMatch(/ada \(Editor\) +tools\/call +sign_in_needed .*tickets/);
  expect(page.unread).toEqual([]);

  const misdirected = page.start("toolyard user list");
  expect([await misdirected.exited, misdirected.stderr]).toEqual([
    0,
    expect.stringContaining("set TOOLYARD_URL"),
  ]);
}
