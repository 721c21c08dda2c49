import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { signedIn } from "./console-harness.ts";

const servers = {
  personal: fixture("plain", { env: { KEY: "${user:KEY}" } }),
  db: fixture("plain", { includeTools: ["get", "set"] }),
  files: fixture("plain", { includeTools: ["get", "crash"] }),
};

async function editing(rules) {
  const running = await toolyard({ servers });
  await running.settled();
  await running.api("PUT", "/profiles/staff", rules);
  const page = await signedIn(running);
  await page.go("Profiles");
  await page.press("Edit");
  async function save() {
    await page.press("Save");
    await page.dialog.waitFor({ state: "hidden" });
    return (await running.api("GET", "/profiles/staff")).body;
  }
  const box = (name) => page.dialog.getByRole("checkbox", { name, exact: true });
  return { running, page, save, box, changes: page.getByLabel("What saving changes") };
}

test("ticking the only tool that a server shows allows that tool, and the editor says so first", async () => {
  const { page, save, box, changes } = await editing({ allow: ["files/*"], deny: ["files/crsh"] });
  await page.sees("Matches nothing at present: files/crsh in deny", page.dialog);

  await box("set_up").check();
  await box("crash").uncheck();

  expect(await changes.innerText()).toMatch(/^Gains: personal__set_up\s+Loses: files__crash$/);
  expect(await page.accessibilityViolations()).toEqual([]);
  expect(await save()).toMatchObject({
    allow: ["files/*", "personal/set_up"],
    deny: ["files/crsh", "files/crash"],
  });
  await page.sees("files/crsh in deny", page.getByRole("table"));
});

test("a denied server's tools cannot be ticked one by one, and All keeps to the search and the denials", async () => {
  const deny = ["db/*", "files/crash"];
  const { page, save, box } = await editing({ allow: [], deny });
  await page.sees("denied by db/*");
  expect(await box("set").isDisabled()).toBe(true);

  await page.getByRole("searchbox").fill("files");
  await page.press("All");
  expect(await save()).toMatchObject({ allow: ["files/get"], deny });

  await page.press("Edit");
  await page.press("All");
  await box("set_up").uncheck();
  await page.press("All");
  await page.sees("Gains: servers that are added later");
  expect(await save()).toMatchObject({ allow: ["*"], deny });
});

test("a form that was opened earlier does not erase a colleague's change to a profile or a server", async () => {
  const { running, page, box } = await editing({});
  await box("crash").uncheck();
  await running.api("PUT", "/profiles/staff", { deny: ["db/set"] });

  await page.press("Save");
  await page.sees('Profile "staff" has been changed since you read it');
  // The failure has refreshed the list behind the form.
  await page.sees("db/set", page.locator("table"));
  await Promise.all([page.waitForResponse((response) => response.status() === 412), page.press("Save")]);
  expect((await running.api("GET", "/profiles/staff")).body.deny).toEqual(["db/set"]);

  await page.keyboard.press("Escape");
  await page.press("Discard");
  await page.go("Servers");
  await page.press("Edit", page.getByRole("article").last());
  await running.api("PUT", "/servers/files", {
    definition: { ...servers.files, description: "A colleague's" },
  });
  await page.sees("A colleague's");
  await page.press("Save");
  await page.sees('Server "files" has been changed since you read it');
});

test("a pasted config is imported, and stays to be corrected while an entry is refused", async () => {
  const running = await toolyard();
  const page = await signedIn(running);
  const { command, args } = fixture("plain");
  const config = (timeout) =>
    JSON.stringify({ mcpServers: { one: { command: [command, ...args] }, two: { command, args, timeout } } });
  await page.go("Servers");
  await page.press("Add a server");
  await page.getByRole("tab", { name: "Paste a config" }).click();

  await page.getByLabel("Another client's config").fill(config(2000));
  await page.press("Add these");
  await page.sees("clients differ on its unit", page.dialog);
  await page.getByLabel("Another client's config").fill(config("2s"));
  await page.press("Add these");

  await page.sees('Added "two".', page.dialog);
  expect((await running.api("GET", "/servers")).body.servers.map(({ name }) => name)).toEqual(["one", "two"]);
});

test("the editor keeps and changes filters, scripts and the result budget, and says which filter is lost", async () => {
  const [name, regex, then] = ["staff", "EMP-\\d+", "deny"];
  const kept = {
    filters: { secrets: "mask", patterns: [{ name, regex, then }] },
    scripts: false,
    max_result_tokens: 900,
  };
  const { page, save, box, changes } = await editing(kept);
  expect(await page.accessibilityViolations()).toEqual([]);
  expect(await save()).toMatchObject(kept);

  await page.press("Edit");
  await page.dialog.getByLabel("Credentials").selectOption("prompt");
  await page.press("Remove pattern 1");
  await box("Callers may send scripts of their own").check();
  await page.dialog.getByLabel("Result budget").fill("2000");

  expect(await changes.innerText()).toContain(`deny text that matches ${regex}`);
  const { filters, scripts, max_result_tokens } = await save();
  expect([filters, scripts, max_result_tokens]).toEqual([{ secrets: "prompt" }, undefined, 2000]);
});
