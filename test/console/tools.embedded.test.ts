import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { member } from "../e2e/team-harness.ts";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { ROOT } from "../support/home.mjs";
import { signedIn } from "./console-harness.ts";

test("a server's text stays inert, its HTML runs in a sandboxed frame, and its call can be cancelled", async () => {
  const cancelled = scratch()("cancelled");
  const running = await toolyard({
    servers: { showy: fixture("hostile-content", { args: [cancelled], isolation: "shared" }) },
  });
  const page = await signedIn(running);
  await page.go("Tools");
  await page.choose("evil");
  await page.locator("#argument_html").fill("<b onclick=\"this.textContent = 'Clicked'\">Bold</b>");
  await page.press("Execute");
  await page.sees('Look: <img src=x onerror="top.pwned=1">');
  await page.getByRole("heading", { name: 'evil<img src=x onerror="top.pwned=1">' }).waitFor();
  expect(await page.locator("main :is(a, img, script)").count()).toBe(0);
  const frame = page.frameLocator("iframe");
  await frame.getByText("Bold").click();
  await frame.getByText("Clicked").waitFor();

  await page.choose("page");
  await page.press("Execute");
  expect(await frame.getByText("Escapes").innerText()).toBe("Escapes: []");
  await frame.getByRole("button", { name: "Press" }).click();
  await frame.getByText("Pressed").waitFor();

  await page.choose("kinds");
  await page.press("Execute");
  await page.sees('{"big":12345678901234567890}');
  expect([await page.locator("audio").count(), await page.locator("main a").count()]).toEqual([1, 0]);

  await page.choose("slow");
  await page.press("Execute");
  await page.sees("A quarter done");
  await page.press("Cancel");
  await page.sees("You cancelled the call.");
  await expect.poll(() => existsSync(cancelled)).toBe(true);
  await page.go("Activity");
  await page.sees("showy/evil<img");
  expect(await page.evaluate("window.pwned")).toBeUndefined();
});

test("a call goes on, and what was typed stays, through another tool, another page and a narrow window", async () => {
  const at = scratch();
  const profiles = { default: { approval: { "plain/pid": "prompt" }, approvers: { self: true } } };
  const running = await toolyard({ servers: { plain: fixture("plain") }, settings: { profiles } });
  const page = await signedIn(running, (await member(running, "ada", { scopes: ["call", "approve"] })).token);
  await page.go("Tools");
  await page.choose("wait");
  await page.getByText("JSON", { exact: true }).click();
  const args = JSON.stringify({ started: at("started"), gate: at("gate") });
  await page.getByLabel("Arguments as JSON").fill(args);
  await page.getByRole("button", { name: "Execute" }).dblclick();
  await expect.poll(() => existsSync(at("started"))).toBe(true);

  await page.choose("pid");
  await page.press("Execute");
  await page.press("Approve");
  await page.sees("succeeded");
  await page.go("Jobs");
  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole("link", { name: "1 running" }).click();
  writeFileSync(at("gate"), "");

  await page.sees("done", page.getByRole("region", { name: "Result" }));
  expect(await page.getByLabel("Arguments as JSON").inputValue()).toBe(args);
  expect(linesOf(at("started"))).toHaveLength(1);
  await page.press("Run as a job");
  await page.getByRole("link", { name: "Follow it" }).click();
  await page.sees("succeeded");
});

test("an MCP App's view is shown in the sandboxed frame, is given the result, and calls its own tools", async () => {
  const script = join(ROOT, "node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js");
  const running = await toolyard({
    servers: { clock: { command: process.execPath, args: [script, "--stdio"] } },
  });
  const page = await signedIn(running);
  await page.go("Tools");
  await page.choose("get-time");
  await page.press("Execute");

  const view = page.frameLocator("iframe[sandbox=allow-scripts]");
  const first = await page.getByRole("region", { name: "Result" }).locator("pre").first().textContent();
  await view.getByText(first).waitFor();
  await view.getByRole("button", { name: "Get Server Time" }).click();
  await view.getByText(first).waitFor({ state: "hidden" });
  expect((await running.api("GET", "/audit?action=tools/call")).body.entries).toHaveLength(2);
});
