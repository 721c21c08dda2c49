import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { addNode, mount } from "../e2e/hub-harness.ts";
import { member } from "../e2e/team-harness.ts";
import { scratch } from "../fixtures/scratch.mjs";
import { signedIn } from "./console-harness.ts";

test("a node's command is approved, and a changed tool accepted", async () => {
  const file = scratch()("tools.json");
  const publishTools = (description) =>
    writeFileSync(file, JSON.stringify([{ name: "add", description, inputSchema: {} }]));
  publishTools("Adds.");
  const servers = {
    pinned: fixture("changing", { args: [file], pin_definitions: true }),
  };
  const running = await toolyard({ servers, settings: { profiles: { default: {} } } });
  const node = await mount(running, "box");
  const ada = await member(running, "ada");
  await running.api("POST", "/servers/pinned/refresh");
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
});

test("a node's tools are chosen from a list, its command can be had again, and sharing offers only what works", async () => {
  const running = await toolyard({ settings: { profiles: { default: {} } } });
  await addNode(await member(running, "ada", { scopes: ["call", "approve"] }), { id: "hers" });
  const page = await signedIn(running);
  await page.go("Nodes");
  const [hers, box] = ["hers", "box"].map((name) => page.getByRole("row", { name }));
  await page.sees("ada, private", hers);
  expect(await hers.getByRole("button").allInnerTexts()).toEqual(["Command", "Remove"]);

  await page.press("Add a node");
  await page.getByLabel("Id").first().fill("box");
  for (const tool of await page.getByRole("group", { name: "Tools" }).getByRole("checkbox").all())
    await tool.uncheck();
  await page.press("Add");
  await page.sees("Choose at least one tool.");
  for (const name of ["shell", "read_file"]) await page.getByRole("checkbox", { name }).check();
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.press("Add");
  const tokenShown = async () =>
    /ty_node_[\w-]+(?=.* --tools '?read_file,shell)/.exec(await page.dialog.locator("pre").innerText())[0];
  const first = await tokenShown();
  await page.keyboard.press("Escape");
  await page.press("Command", box);
  await page.press("Show the command");
  expect(await tokenShown()).not.toBe(first);
  await page.keyboard.press("Escape");

  await box.getByRole("button", { name: "Unshare" }).dblclick({ delay: 100 });
  await page.sees("admin, private", box);
  expect((await running.api("GET", "/audit?action=node.share")).body.entries).toEqual([]);
  await page.setViewportSize({ width: 390, height: 844 });
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await page.accessibilityViolations()).toEqual([]);
});
