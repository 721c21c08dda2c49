import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { scratch } from "../fixtures/scratch.mjs";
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
  await page.sees("No field fits this.");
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
  await page.sees('"big": 12345678901234567890');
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
