import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { apiWithToken } from "../e2e/team-harness.ts";
import { signedIn } from "./console-harness.ts";

test("an admin makes a profile, a person and their token, which then sees just that", async () => {
  const running = await toolyard({ servers: { plain: fixture("plain"), other: fixture("plain") } });
  const page = await signedIn(running);
  await page.go("Profiles");
  await page.press("New profile");
  await page.getByRole("textbox", { name: "Name" }).fill("few");
  await page.sees(/16 tools, about \d+ tokens/);
  await page.press("None");
  await page.dialog.getByLabel("plain", { exact: true }).check();
  await page.dialog.getByLabel("crash", { exact: true }).first().uncheck();
  expect(await page.dialog.getByText("and new tools").count()).toBe(1);
  await page.getByLabel("Pin echo").first().click();
  await page.sees(/7 tools, about \d+ tokens; 1 pinned/);
  await page.press("Save");
  await page.sees("plain/crash", page.getByRole("table"));
  expect((await running.api("GET", "/profiles")).body.profiles).toMatchObject([
    { name: "few", allow: ["plain/*"], deny: ["plain/crash"], pins: ["plain/echo"] },
  ]);

  await page.go("People and tokens");
  await page.press("Add a person");
  await page.getByRole("textbox", { name: "Name" }).fill("ada");
  await page.dialog.getByRole("checkbox", { name: "few" }).check();
  await page.press("Save");
  await page.dialog.waitFor({ state: "hidden" });
  await page.press("New token");
  await page.dialog.getByLabel("For").selectOption("ada");
  await page.press("Create");
  const token = await page.dialog.locator("pre").innerText();
  expect(await apiWithToken(running, token).toolNames()).toHaveLength(7);

  const hers = await signedIn(running, token);
  expect(await hers.getByRole("navigation").innerText()).not.toContain("Profiles");
  await hers.go("Servers");
  await hers.getByRole("article").waitFor();
  expect(await hers.locator("main").innerText()).not.toMatch(/other|Add a server|Edit/);
  await page.keyboard.press("Escape");
  await page.press("Revoke");
  await page.press("Revoke", page.dialog);
  await hers.sees("Sign in to Toolyard");
});
