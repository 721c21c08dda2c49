import { expect, test } from "vitest";
import { fixture, textOf, toolyard } from "../e2e/harness.ts";
import { signedIn } from "./console-harness.ts";

test("an admin tries a script, saves it as a tool, and edits it", async () => {
  const running = await toolyard({ servers: { plain: fixture("plain") } });
  const page = await signedIn(running);
  await page.go("Scripts");

  await page
    .getByLabel("The body of an async function")
    .fill('const { a } = await tools.plain.echo({ a: "<b>" });\nreturn a + 21 * 2');
  await page.press("Run");
  await page.sees("<b>42");
  await page.press("Save as a tool");
  await page.dialog.getByLabel("Name").fill("answer");
  await page.dialog.getByLabel("Description").fill("Gives the answer");
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.press("Save");
  await page.dialog.waitFor({ state: "hidden" });
  expect(textOf(await running.call("scripts__answer"))).toBe("<b>42");

  await page.press("Edit");
  await page.dialog.getByLabel("Code").fill("return (");
  await page.press("Save");
  await page.sees("SyntaxError", page.dialog);
});
