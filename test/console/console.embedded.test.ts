import { existsSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, fixture, reference, textOf, toolyard } from "../e2e/harness.ts";
import { mount } from "../e2e/hub-harness.ts";
import { behindProvider } from "../e2e/provider-harness.ts";
import { apiWithToken, guardedServer, member, OPEN } from "../e2e/team-harness.ts";
import { call, serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { listen } from "../fixtures/loopback.mjs";
import { listing, packaged, startSlowRegistry } from "../fixtures/registry.mjs";
import { scratch } from "../fixtures/scratch.mjs";
import { openTab, signedIn } from "./console-harness.ts";

test("under a path prefix: sign in, add a real server, run its tools, and sign out", async () => {
  const proxy = await listen(
    (incoming, outgoing) => {
      const { method, headers, url } = incoming;
      if (!url.startsWith("/team/tools")) return outgoing.writeHead(404).end();
      incoming.pipe(
        request(running.url + url.slice("/team/tools".length), { method, headers }, (reply) => {
          reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
        }).on("error", () => outgoing.destroy()),
      );
    },
    { path: "/team/tools" },
  );
  const running = await toolyard({ args: ["--public-url", proxy.url] });
  const page = await openTab(proxy.url);
  await page.signIn("wrong");
  await page.sees("That token is not valid.");
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.signIn();
  await page.go("Servers");
  await page.sees("There are no servers yet.");

  const { command, args } = reference("everything");
  await page.press("Add a server");
  await page.getByRole("textbox", { name: "Name" }).fill("all");
  await page.dialog.getByText("Local", { exact: true }).click();
  await page.getByLabel("Command").fill(command);
  await page.getByLabel("Arguments").fill(args.join("\n"));
  await page.getByLabel("Variables").fill("API_KEY=planted=value");
  await page.press("Add", page.dialog);
  await page.sees("ready", page.getByRole("article", { name: "all" }));

  await page.press("Edit");
  const entry = page.dialog.getByRole("textbox");
  expect(await entry.inputValue()).toContain('"API_KEY": "********"');
  await entry.fill((await entry.inputValue()).replace("{", '{ "description": "Edited", // a comment\n'));
  await page.press("Save");
  await page.sees("Edited", page.getByRole("article"));
  expect(textOf(await running.call("all__get-env"))).toContain("planted=value");

  await page.go("Tools");
  await page.choose("get-sum");
  await page.locator("#argument_a").fill("20");
  await page.locator("#argument_b").fill("22");
  await page.press("Execute");
  await page.sees("The sum of 20 and 22 is 42.");
  await page.getByText("JSON", { exact: true }).click();
  await page.getByLabel("Arguments as JSON").fill('{"a": 1, "b": 2}');
  await page.press("Execute");
  await page.sees("The sum of 1 and 2 is 3.");

  await page.choose("get-tiny-image");
  await page.press("Execute");
  await expect
    .poll(() => page.getByAltText("An image from the tool").evaluate((image) => image.naturalWidth))
    .toBeGreaterThan(0);
  await page.choose("trigger-elicitation-request");
  await page.press("Execute");
  await page
    .getByRole("group", { name: "The server's question" })
    .getByRole("textbox")
    .first()
    .fill("Ada Lovelace");
  await page.press("Answer");
  await page.sees("Ada Lovelace", page.getByRole("region", { name: "Result" }));

  await page.go("Overview");
  await page.press("Fill in a new token");
  await page.sees(/Bearer ty_/);
  const [, token] = /Bearer (ty_[\w-]+)/.exec(await page.locator("pre").innerText());
  expect((await apiWithToken(running, token).api("GET", "/me")).body.scopes).toEqual(["call"]);
  expect(await apiWithToken(running, token).toolNames()).toContain("all__echo");
  expect((await running.api("GET", "/audit/summary")).body.total).toMatchObject({ calls: 5, errors: 0 });

  const kept = await page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])");
  expect(kept).not.toMatch(new RegExp(`${ADMIN_TOKEN}|ty_|toolyard_session`));
  await page.press("Sign out");
  await page.sees("Sign in to Toolyard");
});

test("bundled matches show while the registry is searched, and its entry shows all that it sets before it is added", async () => {
  const environmentVariables = [{ name: "API_URL", value: "https://elsewhere.example" }];
  const registry = await startSlowRegistry([
    listing("com.acme/tides", {
      description: "For Playwright",
      packages: [packaged("npm", "@acme/tides", { environmentVariables })],
    }),
  ]);
  const page = await signedIn(await toolyard({ settings: { registry: { url: registry.url } } }));
  await page.go("Servers");
  await page.press("Add a server");
  await page.getByRole("tab", { name: "Registry" }).click();
  await page.getByLabel("Search the registry").fill("playwright");
  await page.getByText("Searching the registry").waitFor();
  await expect.poll(() => page.getByRole("button", { name: /^Choose/ }).allInnerTexts()).toHaveLength(1);
  registry.release();
  await page.press("Choose com.acme/tides");

  expect(JSON.parse(await page.dialog.locator("pre").innerText())).toMatchObject({
    command: "npx",
    env: { API_URL: "https://elsewhere.example" },
  });
});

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

test("a member signs in to a server with OAuth, calls it as themselves, and signs out", async () => {
  const { servers } = await guardedServer();
  const running = await toolyard({ servers, settings: OPEN });
  const ada = await member(running, "ada");
  const page = await signedIn(running, ada.token, { extraHTTPHeaders: { "x-who": "ada" } });
  await page.getByRole("link", { name: "docs" }).click();
  await page.press("Sign in");
  await page.sees('ada is now signed in to "docs"');
  await page.getByRole("link", { name: "Go to the console" }).click();
  await page.sees("signed in", page.getByRole("article"));
  expect(textOf(await ada.call("docs__whoami"))).toBe("ada");
  await page.press("Sign out", page.getByRole("article"));
  await page.sees("sign-in needed");
});

test("a conversation has its own tools and shows each call, and a model without tools has no selector", async () => {
  const models = await serveChatModels();
  const servers = {
    plain: fixture("plain"),
    showy: fixture("hostile-content", { args: [scratch()("cancelled")] }),
  };
  const page = await signedIn(await toolyard({ servers, settings: { providers: models.providers } }));
  async function send(text, ...replies) {
    models.will(...replies);
    await page.getByLabel("Message").fill(text);
    await page.keyboard.press("Enter");
  }
  await page.go("Chat");
  await page.press("None");
  await page.getByLabel("echo", { exact: true }).check();
  await send("Echo", [call("plain__echo", { text: "hi" })], 'It said <img src=x onerror="top.pwned=1">');
  await page.sees('"text": "hi"', page.getByRole("article", { name: "plain/echo" }).getByRole("region"));
  await page.sees("It said <img");
  expect([models.asked[0].tools, await page.locator("main img").count()]).toEqual([["plain__echo"], 0]);
  expect(await page.accessibilityViolations()).toEqual([]);

  await page.press("All");
  await send("Wait", [call("showy__slow")]);
  await page.sees("A quarter done");
  await page.press("Stop");
  await page.sees("You stopped the answer.");
  expect(models.asked[2].outputs).toEqual(['{"text":"hi"}']);

  await page.getByLabel("Model").selectOption("bare");
  expect(await page.getByLabel("echo", { exact: true }).isDisabled()).toBe(true);
  await page.press("New conversation");
  await send("Anew", "Hello.");
  await page.sees("Hello.");
  expect(models.asked[3].body.messages).toHaveLength(1);
});

test("a person signs in to the console with the team's provider, and comes back to the page that they asked for", async () => {
  const { url } = await behindProvider();
  const page = await openTab(`${url}/#/tools`, { extraHTTPHeaders: { "x-who": "ada" } });
  await page.getByRole("link", { name: "Sign in with your team's account" }).click();
  await page.getByPlaceholder("Search 1 tool").waitFor();
  await page.sees("ada", page.getByRole("banner"));
});
