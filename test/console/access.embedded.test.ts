// biome-ignore-all lint/suspicious/noThenProperty: a rule has this key.
import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { apiWithToken } from "../e2e/team-harness.ts";
import { listen } from "../fixtures/loopback.mjs";
import { registerClient } from "../support/oauth-client.mjs";
import { openTab, signedIn } from "./console-harness.ts";

const servers = { plain: fixture("plain") };

test("an admin edits rules and approvers, gives a person two profiles, and checks their access", async () => {
  const running = await toolyard({ servers, settings: { profiles: { leads: { allow: [] } } } });
  const kept = { tool: "plain/*", when: "has(args.force)", then: "deny" };
  await running.api("PUT", "/profiles/staff", {
    rules: [kept, { ...kept, when: "false" }],
    approvers: { users: ["grace"] },
  });
  await running.api("POST", "/users", { name: "ada", profile: "staff" });
  const page = await signedIn(running);

  await page.go("Profiles");
  await page.press("Edit");
  await page.press("Remove rule 2");
  await page.press("Add a rule");
  await page.getByLabel("Effect of rule 2").selectOption("prompt");
  await page.getByLabel("Tools of rule 2").fill("plain/echo");
  await page.getByLabel("Condition of rule 2").fill("args.to == 'main'");
  await page.getByLabel("Callers may approve their own calls").check();
  expect(await page.getByLabel("What saving changes").innerText()).toMatch(
    /^No longer has the rule: deny plain\/\* when false\s+New approvers: the caller$/,
  );
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.press("Save");
  await page.dialog.waitFor({ state: "hidden" });
  expect((await running.api("GET", "/profiles/staff")).body).toMatchObject({
    rules: [kept, { tool: "plain/echo", when: "args.to == 'main'", then: "prompt" }],
    approvers: { users: ["grace"], self: true },
  });

  await page.go("People and tokens");
  await page.press("Edit");
  await page.dialog.getByRole("checkbox", { name: "leads" }).check();
  await page.press("Save");
  await page.sees("staff, leads");
  await page.press("Check access");
  await page.getByRole("textbox", { name: "Tool" }).fill("plain/echo");
  await page.getByRole("textbox", { name: "Arguments" }).fill('{"to": "main"}');
  await page.press("Check");
  await page.sees("Allowed once a person approves");
  await page.sees(`Profile "staff" asks a person to approve plain/echo when args.to == 'main'`);
});

test("an admin invites a colleague, who allows a client for one profile, and then revokes it", async () => {
  const running = await toolyard({
    servers,
    settings: { profiles: { default: {}, echoes: { allow: ["plain/echo"] } } },
  });
  await running.api("POST", "/users", { name: "ada" });
  const admins = await signedIn(running);
  await admins.go("People and tokens");
  await admins.press("Invite");
  await admins.press("Make a link");
  const page = await openTab(await admins.dialog.locator("pre").innerText());
  await page.press("Sign in");
  await page.sees(`toolyard connect claude-code --url ${running.url}`);
  const callback = await listen((_request, response) => response.end("Back in the editor"));
  const flow = await (await registerClient(running.url)).start({
    redirect_uri: new URL("/callback", callback.url).href,
  });

  await page.goto(flow.url);
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.getByLabel("It may use").selectOption("echoes");
  await page.press("Allow");
  await page.sees("Back in the editor");

  const editor = apiWithToken(running, (await flow.finish(page.url())).access_token);
  expect(await editor.toolNames()).toEqual(["plain__echo"]);
  await page.goto(`${running.url}/#/account`);
  await page.press("Revoke", page.getByRole("row", { name: "Editor" }));
  await page.press("Revoke", page.dialog);
  await expect.poll(async () => (await editor.api("GET", "/me")).status).toBe(401);
});
