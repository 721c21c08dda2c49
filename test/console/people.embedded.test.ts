import { expect, test } from "vitest";
import { CLIENT_KINDS, client, fixture, reference, textOf, toolyard } from "../e2e/harness.ts";
import { apiWithToken, guardedServer, issue, member, OPEN } from "../e2e/team-harness.ts";
import { openTab, signedIn } from "./console-harness.ts";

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
  await page.press("Add and invite");
  await page.sees("/invitation?code=");
  await page.keyboard.press("Escape");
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

test("a new gateway's three steps are ticked off as they are done, and the invited person has tools", async () => {
  const running = await toolyard();
  const page = await signedIn(running);
  const isDone = (name) => page.getByRole("group", { name }).getByLabel("Done").waitFor();
  await page.sees("0 of 3 done.");
  expect(await page.accessibilityViolations()).toEqual([]);

  await running.api("POST", "/servers", { name: "plain", definition: fixture("plain") });
  await isDone("Add a server");
  await client(CLIENT_KINDS[0], `${running.url}/mcp`);
  await isDone("Connect a client");
  await page.press("Make an invitation");
  await page.getByRole("textbox", { name: "Name" }).fill("ada");
  await page.getByLabel("Let new members use every server").check();
  await page.press("Add and invite");
  await page.sees("All done.");

  const hers = await openTab(await page.dialog.locator("pre").innerText());
  await hers.press("Sign in");
  await hers.go("Servers");
  await hers.getByRole("article", { name: "plain" }).waitFor();
  expect((await running.api("GET", "/first-steps")).body).toEqual({
    server: true,
    client: true,
    teammate: true,
  });
});

test("a member's own page takes a secret of several lines, and says what their token cannot do", async () => {
  const { servers } = await guardedServer();
  const all = { ...reference("everything"), env: { PEM: "${user:PEM}" } };
  const running = await toolyard({ servers: { ...servers, all }, settings: OPEN });
  const ada = await member(running, "ada");
  const page = await signedIn(running, ada.token, { viewport: { width: 390, height: 800 } });
  await page.press("Fill in a new token");
  await page.sees(/Making another needs the approve scope.*invitation link/);
  await page.goto(`${running.url}/#/profiles`);
  await page.sees("This page needs the admin scope");
  await page.getByRole("link", { name: "your own page" }).click();
  await page.getByRole("row", { name: "docs" }).getByRole("button", { name: "Sign in" }).waitFor();
  await page.sees("seeing your other ones, needs the approve scope");

  const pem = "-----BEGIN KEY-----\n  abc\n-----END KEY-----\n";
  await page.press("Set up");
  await page.getByLabel("Your PEM").fill(pem);
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.press("Save");
  await page.getByRole("button", { name: "Change" }).waitFor();
  expect(JSON.parse(textOf(await ada.call("all__get-env"))).PEM).toBe(pem);
  expect(await page.accessibilityViolations()).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);

  const { token } = await issue(running, {
    user: "ada",
    scopes: ["call", "approve"],
    expiresIn: 40 * 86_400,
  });
  await page.press("Sign out", page.getByRole("banner"));
  await page.signIn(token);
  await page.press("New token");
  await page.sees("It cannot outlast the token that you signed in with");
  expect(await page.dialog.getByRole("option").allInnerTexts()).toEqual([
    "In 30 days",
    "When your own token does",
  ]);
});

test("an admin finds a person, and is warned before deleting their profile or giving up their own role", async () => {
  const running = await toolyard();
  await running.api("PUT", "/profiles/staff", {});
  await Promise.all([
    running.api("POST", "/users", { name: "ada", profile: "staff" }),
    running.api("POST", "/users", { name: "grace", role: "admin" }),
  ]);
  const root = await member(running, "root", { role: "admin", scopes: ["call", "approve", "admin"] });
  const page = await signedIn(running, root.token);
  await page.go("Profiles");
  await page.press("Delete");
  await page.sees("ada will see no tools at all", page.dialog);
  await page.press("Delete", page.dialog);
  await page.go("People and tokens");
  await page.sees("Sees nothing, as staff was deleted", page.getByRole("row", { name: "ada" }));
  expect(await page.accessibilityViolations()).toEqual([]);

  await page.getByLabel("Search by name").fill("ROO");
  await page.getByRole("row", { name: "ada" }).waitFor({ state: "hidden" });
  await page.press("Edit");
  await page.getByLabel("Role").selectOption("member");
  await page.sees("only another admin can undo that");
  await page.press("Make me a member");
  await page.sees("This page needs the admin scope");
});
