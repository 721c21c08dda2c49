// biome-ignore-all lint/suspicious/noThenProperty: a rule has this key.
import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { inboxOf, mount } from "../e2e/hub-harness.ts";
import { devBox } from "../e2e/node-harness.ts";
import { member } from "../e2e/team-harness.ts";
import { openTab, signedIn } from "./console-harness.ts";

const servers = { plain: fixture("plain") };

test("a lead follows the caller's link, gives a standing approval, and revokes it", async () => {
  const profiles = {
    default: { approval: { "*": "prompt" }, approvers: { profiles: ["leads"] } },
    leads: {},
  };
  const running = await toolyard({ servers, settings: { profiles } });
  const [ada, lee] = [
    await member(running, "ada"),
    await member(running, "lee", { profile: "leads", scopes: ["call", "approve"] }),
  ];
  const call = async (n) => (await ada.api("POST", "/tools/plain__echo/call", { arguments: { n } })).status;
  const calling = call(1);

  const page = await openTab((await inboxOf(ada).next()).url);
  await page.signIn(lee.token);
  await page.getByLabel("What to allow").selectOption("Any call of this tool, for an hour");
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.press("Approve");

  await page.sees("by lee");
  expect([await calling, await call(2)]).toEqual([200, 200]);
  await page.go("Approvals");
  await page.sees("any arguments");
  await page.press("Revoke");
  await page.sees("Every call that needs approval is asked about.");
});

test("on a phone, a command and a file change can be read, and a decision that is too late says so", async () => {
  const running = await toolyard({ settings: { profiles: { default: {} } } });
  const box = devBox({ files: { "private/app.conf": "host = example.com\nport = 80\ndebug = false\n" } });
  await mount(running, "box", { box });
  const [ada, inbox] = [await member(running, "ada"), inboxOf(running)];
  const page = await signedIn(running, undefined, { viewport: { width: 390, height: 844 } });
  await page.goto(`${running.url}/#/approvals`);
  await page.sees("Nothing waits for approval.");
  const shell = page.getByRole("article", { name: "ada calls box/shell" });
  const write = page.getByRole("article", { name: "ada calls box/write_file" });

  const calls = [ada.call("box__shell", { command: "git st\u0430tus\u200b > log\nrm -rf x" })];
  await page.sees(`Runs 2 lines in ${box.at("work")}`, shell);
  const content = "host = example.com\nport = 443\ndebug = false\n";
  calls.push(ada.call("box__write_file", { path: box.at("private/app.conf"), content }));

  expect(await shell.locator(".line").allInnerTexts()).toEqual([
    "git st‹\u0430 U+0430›tus‹U+200B› > log",
    "rm -rf x",
  ]);
  await page.sees('or "rm -rf x", and it redirects output to "log"', shell);
  await page.sees(/^\d+ min left$/, shell);
  await page.sees("Replaces the existing file", write);
  expect(await write.locator("del, ins").allInnerTexts()).toEqual(["-port = 80", "+port = 443"]);
  await page.getByRole("banner").getByText("2").first().waitFor();
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    expect(await page.accessibilityViolations()).toEqual([]);
  }

  // Someone else denies the call while this approval is on its way.
  await page.route("**/approve", async (route) => {
    await inbox.deny(await inbox.next(), "not on a Friday");
    await route.continue();
  });
  await page.press("Approve", shell);
  await shell.waitFor({ state: "hidden" });
  await page.sees(
    "You did not approve the call of box/shell by ada. It is too late: this was denied by admin.",
  );
  await page.sees("not on a Friday", page.getByRole("row", { name: "rm -rf x" }));
  await running.api("DELETE", "/nodes/box");
  await page.sees('The node "box" was removed.', page.getByRole("row", { name: "app.conf" }));
  await page.sees("It is too late");
  await Promise.all(calls);
});

test("a queue is decided by keyboard, by double click and together, and the history has all of it", async () => {
  const profiles = { default: { approval: { "*": "prompt" } } };
  const running = await toolyard({ servers, settings: { profiles } });
  const [ada, inbox] = [await member(running, "ada"), inboxOf(running)];
  const page = await signedIn(running);
  await page.go("Approvals");
  const calls = Array.from({ length: 28 }, (_, n) => ada.call("plain__echo", { command: `ls ${n}` }));
  const cards = page.getByRole("article");
  await page.sees("Select all 28");
  const button = (name) => cards.first().getByRole("button", { name, disabled: false });

  await button("Deny").dblclick();
  await page.sees("Select all 27");
  await button("Approve").press("Enter");
  await page.sees("Select all 26");
  expect(await cards.first().evaluate((card) => card === document.activeElement)).toBe(true);
  expect([(await inbox.list("denied")).length, (await inbox.list("approved")).length]).toEqual([1, 1]);

  await page.getByLabel("Select all 26").check();
  await cards.last().getByRole("checkbox").uncheck();
  await page.getByLabel("Reason for all").fill("too many");
  await page.press("Deny 25");
  await expect.poll(() => cards.count()).toBe(1);
  await button("Approve").click();
  await page.sees("Nothing waits for approval.");
  await Promise.all(calls);

  const commands = page.getByRole("cell", { name: /^ls / });
  await page.sees("approved by admin");
  await expect.poll(() => page.getByText("too many").count()).toBe(24);
  const newer = await commands.allInnerTexts();
  await page.press("Older");
  await expect.poll(() => commands.count()).toBe(3);
  expect(new Set([...newer, ...(await commands.allInnerTexts())]).size).toBe(28);
  await page.getByRole("button", { name: "Details" }).first().click();
  await page.sees("It needed approval, because", page.dialog);
  expect(await page.accessibilityViolations()).toEqual([]);
});
