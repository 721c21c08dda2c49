// Makes the console's screenshots in docs/images, from the built gateway and the servers of examples/mcp.json.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { setup as findChromium } from "../test/console/set-up.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const ADMIN_TOKEN = randomBytes(24).toString("hex");

/** The gateway gets an empty home folder, so that none of your own servers or users is in the pictures. */
function startGateway(home) {
  const args = ["dist/toolyard.js", "serve", "--port", "0", "--mcp-config", "examples/mcp.json"];
  return spawn(process.execPath, [...args, "--log-level", "warn"], {
    cwd: ROOT,
    env: { PATH: process.env.PATH, HOME: home, TOOLYARD_TOKEN: ADMIN_TOKEN },
    stdio: ["ignore", "pipe", "inherit"],
  });
}

async function listeningUrl(gateway) {
  for await (const line of createInterface({ input: gateway.stdout })) {
    const url = /listening on (http:\S+)\/mcp$/.exec(line)?.[1];
    if (url) return url;
  }
  throw new Error("The gateway exited before it listened.");
}

/** Submits a job that waits for approval, as a service named ci. */
async function requestApproval(url) {
  async function api(method, path, body, token = ADMIN_TOKEN) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const reply = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${method} ${path} answered ${reply.status}: ${await reply.text()}`);
    return reply.json();
  }
  await api("PUT", "/profiles/automation", { approval: { "filesystem/write_file": "prompt" } });
  const { token } = await api("POST", "/tokens", { service: "ci", profile: "automation" });
  const args = { path: "release-notes.md", content: "Search results now include archived projects." };
  await api("POST", "/jobs", { tool: "filesystem__write_file", arguments: args }, token);
}

async function takeScreenshots(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 660 }, reducedMotion: "reduce" });
  const open = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
  async function save(name) {
    const path = `docs/images/console-${name}.png`;
    await page.mouse.move(0, 0);
    await page.screenshot({ path: join(ROOT, path), animations: "disabled" });
    console.log(path);
  }

  await page.goto(url);
  await page.getByLabel("Token", { exact: true }).fill(ADMIN_TOKEN);
  await page.keyboard.press("Enter");

  await open("Servers");
  for (const name of ["filesystem", "memory", "everything"]) {
    await page.getByRole("article", { name }).getByText("ready").waitFor();
  }
  await save("servers");

  await open("Tools");
  await page.getByRole("searchbox").fill("get-");
  await page.locator("button.tool", { hasText: "get-sum" }).click();
  await page.locator("#argument_a").fill("20");
  await page.locator("#argument_b").fill("22");
  await page.getByRole("button", { name: "Execute" }).click();
  await page.getByText("The sum of 20 and 22 is 42.").waitFor();
  await save("tools");

  await requestApproval(url);
  await open("Approvals");
  await page.getByRole("button", { name: "Approve", disabled: false }).waitFor();
  await save("approvals");
}

findChromium();
const executablePath = process.env.TOOLYARD_TEST_CHROMIUM;
const home = mkdtempSync(join(tmpdir(), "toolyard-screenshots-"));
const gateway = startGateway(home);
const exited = once(gateway, "exit");
let browser;
try {
  const url = await listeningUrl(gateway);
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  await takeScreenshots(browser, url);
} finally {
  await browser?.close();
  gateway.kill();
  await exited;
  rmSync(home, { recursive: true, force: true });
}
