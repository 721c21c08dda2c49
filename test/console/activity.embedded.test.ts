import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { issue, member } from "../e2e/team-harness.ts";
import { signedIn } from "./console-harness.ts";

test("activity is filtered by what is displayed, names tokens and refused tools, and leads from usage to the log", async () => {
  const settings = { profiles: { default: { allow: ["plain/echo", "plain/fail"] } } };
  const running = await toolyard({ servers: { plain: fixture("plain", { isolation: "shared" }) }, settings });
  const ada = await member(running, "ada");
  for (const tool of ["echo", "echo", "fail", "pid"]) await ada.call(`plain__${tool}`);
  const { id } = await issue(running, { user: "ada", label: "old laptop" });
  await running.api("DELETE", `/tokens/${id}`);
  const page = await signedIn(running);
  const rows = page.locator("tbody tr");
  const subjects = () => page.locator("td[data-label=Subject]").allInnerTexts();
  const field = (name) => page.getByLabel(name, { exact: true });

  await page.go("Activity");
  await page.sees("ada's token “old laptop”", rows.filter({ hasText: "token.revoke" }));
  await page.press("Details", rows.filter({ hasText: "plain/pid" }));
  await page.sees(/the caller may not use it.*Unknown tool "plain__pid"/, page.dialog);
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.keyboard.press("Escape");

  await field("Person").pressSequentially("ADA");
  await field("Outcome").fill("Tool error");
  await expect.poll(subjects).toEqual(["plain/fail"]);
  await page.reload();
  await expect.poll(subjects).toEqual(["plain/fail"]);
  expect(page.url()).toContain("#/activity?user=ADA&outcome=Tool+error");

  await page.press("Clear filters");
  await field("Tool").fill("Plain/Echo");
  await field("Time").selectOption("Yesterday");
  await page.sees("No entry matches.");
  await page.clock.setFixedTime(Date.now() + 24 * 3_600_000);
  await page.reload();
  await expect.poll(subjects).toEqual(["plain/echo", "plain/echo"]);

  await page.getByRole("tab", { name: "Usage" }).click();
  await field("Show").selectOption("Unused tools");
  await field("Period").selectOption("Last 90 days");
  await page.sees("There are no figures for the 59 days before");
  const unused = await page.locator("td[data-label=Tools]").innerText();
  expect([unused.includes("pid"), unused.includes("echo")]).toEqual([true, false]);
  await running.api("GET", "/tools/search?q=echo");
  await running.call("plain__echo", { text: "a" });
  await expect.poll(async () => (await running.api("GET", "/search/stats")).body.followed).toBe(1);
  await field("Show").selectOption("Searches");
  await page.sees("A call followed 1 of 1 searches.");
  await field("Show").selectOption("By tool");
  await page.sees("plain/echo", rows.first());
  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.getByRole("link", { name: "1 (100%)" }).click();
  await expect.poll(subjects).toEqual(["plain/fail"]);
  expect(await page.accessibilityViolations()).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);

  const own = await signedIn(running, ada.token);
  await own.goto(`${running.url}/#/activity?view=usage&outcome=not+found`);
  await own.sees("plain__pid", own.locator("td[data-label=Subject]"));
  expect(await own.locator("main").innerText()).not.toMatch(/Usage|plain\/pid|may not use/);
});
