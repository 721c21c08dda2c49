import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, fixture, toolyard } from "../e2e/harness.ts";
import { inboxOf, mount } from "../e2e/hub-harness.ts";
import { jobsAt } from "../e2e/jobs-harness.ts";
import { signedIn } from "./console-harness.ts";

test("a shell job links to its approval and keeps its output when cancelled; a waiting job stays in sight and says why", async () => {
  const running = await toolyard({ servers: { plain: fixture("plain", { isolation: "shared" }) } });
  const node = await mount(running, "box");
  const jobs = jobsAt(running, ADMIN_TOKEN);
  const page = await signedIn(running);
  const section = (name) => page.locator("section section", { has: page.getByRole("heading", { name }) });
  await page.go("Jobs");
  await page.sees("There are no jobs.");

  const command = "seq 1 4; until [ -e gate ]; do sleep 0.05; done; seq 5 8; sleep 600";
  const id = await jobs.submit("box__shell", { command });
  const approval = await inboxOf(running).next();
  const link = page.getByRole("link", { name: "It waits for approval." });
  expect(await link.getAttribute("href")).toBe(`#/approvals/${approval.id}`);
  await inboxOf(running).approve(approval);
  await page.goto(`${running.url}/#/jobs?id=${id}`);
  const output = () =>
    page.dialog.locator("section", { hasText: "Output so far" }).locator("pre").textContent();
  await expect.poll(output).toBe("1\n2\n3\n4\n");
  writeFileSync(node.box.at("work/gate"), "");
  await expect.poll(output).toBe("1\n2\n3\n4\n5\n6\n7\n8\n");
  await page.press("Cancel job", page.dialog);
  await page.sees("cancelled", page.dialog);
  await page.reload();
  expect(await output()).toBe("1\n2\n3\n4\n5\n6\n7\n8\n");
  for (const text of [id, command, "Duration"]) await page.sees(text, page.dialog);
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.keyboard.press("Escape");

  await node.stop();
  await jobs.submit("box__read_file", { path: "notes.txt" });
  await jobs.submit("plain__wait");
  const later = [];
  for (let count = 0; count < 101; count++) later.push(await jobs.submit("plain__echo", { count }));
  await jobs.ended(later.at(-1));
  await page.sees('{"count":100}', section("Finished"));
  await page.sees("plain/wait", section("Running"));
  await page.sees(/"box" is offline/, section("Queued"));
  await page.press("Older", section("Finished"));
  await page.sees('{"count":80}');

  await page.getByLabel("Server", { exact: true }).fill("BOX");
  await page.sees("box/shell", section("Finished"));
  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await page.accessibilityViolations()).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  await page.getByLabel("Status", { exact: true }).selectOption("queued");
  await expect
    .poll(() => page.locator("tbody tr").allInnerTexts())
    .toEqual([expect.stringContaining("notes.txt")]);
  expect(page.url()).toContain("#/jobs?server=BOX&outcome=queued");
  await running.api("POST", "/jobs/cancel", { all: true });
});

test("a job's question is a form, and the answer reaches its server", async () => {
  const running = await toolyard({ servers: { tasks: fixture("task-server") } });
  const jobs = jobsAt(running, ADMIN_TOKEN);
  const id = await jobs.submit("tasks__confirm_delete", { filename: "a.txt" });
  const page = await signedIn(running);

  await page.goto(`${running.url}/#/jobs?id=${id}`);
  await page.sees("The server asks:", page.dialog);
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.press("Decline", page.dialog);

  await page.sees("succeeded", page.dialog);
});
