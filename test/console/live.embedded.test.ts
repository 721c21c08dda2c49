import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { signedIn } from "./console-harness.ts";

test("all of a browser's tabs are kept current by one stream, which passes on when its tab closes", async () => {
  const running = await toolyard();
  const first = await signedIn(running);
  const streams = [];
  await first.go("Servers");
  const tabs = [];
  // A browser opens six connections to a site, so with a stream each these could not all load.
  while (tabs.length < 6) {
    tabs.push(await first.context().newPage());
    tabs.at(-1).on("request", (request) => request.url().endsWith("/events") && streams.push(request));
    await tabs.at(-1).goto(`${running.url}/#/servers`);
    await tabs.at(-1).getByRole("heading", { name: "Servers" }).waitFor();
  }
  const add = (name) => running.api("POST", "/servers", { name, definition: fixture("plain") });

  await add("one");
  for (const tab of [first, tabs[5]]) await first.sees("ready", tab.getByRole("article", { name: "one" }));
  expect(streams).toEqual([]);

  await first.close();
  await add("two");
  await first.sees("ready", tabs[5].getByRole("article", { name: "two" }));
  expect(streams).toHaveLength(1);
});

test("a dialog asks before it loses what was typed, and gives the focus back", async () => {
  const page = await signedIn(await toolyard());
  await page.go("Servers");
  await page.press("Add a server");
  const name = page.getByRole("textbox", { name: "Name" });
  await name.fill("half done");

  await page.keyboard.press("Escape");
  await page.press("Keep editing");
  expect(await name.inputValue()).toBe("half done");

  await page.keyboard.press("Escape");
  await page.press("Discard");
  await expect.poll(() => page.evaluate("document.activeElement.textContent")).toBe("Add a server");
});
