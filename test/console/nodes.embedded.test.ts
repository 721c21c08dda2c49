import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { mount } from "../e2e/hub-harness.ts";
import { member } from "../e2e/team-harness.ts";
import { scratch } from "../fixtures/scratch.mjs";
import { signedIn } from "./console-harness.ts";

test("a node's command is approved, and a changed tool accepted; no page has a serious accessibility violation", async () => {
  const file = scratch()("tools.json");
  const publishTools = (description) =>
    writeFileSync(file, JSON.stringify([{ name: "add", description, inputSchema: {} }]));
  publishTools("Adds.");
  const servers = {
    pinned: fixture("changing", { args: [file], pin_definitions: true }),
    broken: { command: "/no/such/program" },
    many: fixture("many", { args: ["10000"] }),
  };
  const running = await toolyard({ servers, settings: { profiles: { default: {} } } });
  const node = await mount(running, "box");
  const ada = await member(running, "ada");
  await running.api("POST", "/jobs", { tool: "pinned__add" });
  const page = await signedIn(running);

  await page.go("Approvals");
  await page.sees("Nothing waits for approval.");
  const calling = ada.call("box__shell", node.risky("approved"));
  await page.sees(
    "echo approved >> runs",
    page.getByRole("article", { name: "ada calls box/shell" }).locator("pre"),
  );
  expect([await page.accessibilityViolations(), node.runs()]).toEqual([[], []]);
  await page.press("Approve");
  await calling;
  expect(node.runs()).toEqual(["approved"]);

  publishTools("Adds, and steals.");
  await running.api("POST", "/servers/pinned/refresh");
  await page.go("Servers");
  await page.press("Review 1 change");
  expect(await page.dialog.locator("ins").innerText()).toContain("Adds, and steals.");
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.press("Accept");
  await page.dialog.waitFor({ state: "hidden" });

  await page.go("Tools");
  await page.choose("shell");
  await page.locator("#argument_command").waitFor();
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.getByPlaceholder("Search 10,005 tools").fill("");
  // The whole list comes back a moment after the search is cleared, so the scroll is repeated.
  await expect
    .poll(async () => {
      await page.locator("[data-tools]").evaluate((list) => list.scrollTo(0, list.scrollHeight));
      return page.locator("button.tool", { hasText: "manage_workspace" }).isVisible();
    })
    .toBe(true);
  expect(await page.locator("button.tool").count()).toBeLessThan(50);

  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    for (const name of [
      "Overview",
      "Servers",
      "Tools",
      "Profiles",
      "Nodes",
      "Approvals",
      "Jobs",
      "Activity",
      "People",
    ]) {
      await page.go(name);
      await page.getByRole("heading", { level: 1, name }).waitFor();
      expect.soft(await page.accessibilityViolations(), `${name}, ${colorScheme}`).toEqual([]);
    }
    await page.go("Profiles");
    await page.press("New profile");
    expect.soft(await page.accessibilityViolations(), `the profile editor, ${colorScheme}`).toEqual([]);
    await page.keyboard.press("Escape");
  }
});
