import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, home, textOf, toolyard } from "../e2e/harness.ts";
import { guardedServer, member, OPEN } from "../e2e/team-harness.ts";
import { listing, packaged, startSlowRegistry } from "../fixtures/registry.mjs";
import { serveRestApi } from "../fixtures/rest-api.mjs";
import { signedIn } from "./console-harness.ts";

const savedIn = ({ serversFile }) => JSON.parse(readFileSync(serversFile, "utf8")).mcpServers;

test("bundled matches show while the registry is searched, and its entry shows what it sets and asks for its keys", async () => {
  const environmentVariables = [
    { name: "API_URL", value: "https://elsewhere.example" },
    { name: "TEAM_KEY", isSecret: true, isRequired: true },
    { name: "OWN_KEY", isSecret: true, isRequired: true },
  ];
  const registry = await startSlowRegistry([
    listing("com.acme/tides", {
      description: "For Playwright",
      packages: [packaged("npm", "@acme/tides", { environmentVariables })],
    }),
  ]);
  const user = home({ servers: {}, settings: { registry: { url: registry.url } } });
  const page = await signedIn(await toolyard({ home: user }));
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

  await page
    .getByRole("group", { name: /TEAM_KEY/ })
    .getByLabel("The team's value")
    .fill("k${HOME}");
  await page
    .getByRole("group", { name: /OWN_KEY/ })
    .getByLabel("Each person's own")
    .check();
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.press("Add", page.dialog);
  await page.sees("secret needed", page.getByRole("article"));
  expect(savedIn(user).tides.env).toMatchObject({
    TEAM_KEY: "k${$}{HOME}",
    OWN_KEY: "${user:MCP_COM_ACME__TIDES_OWN_KEY}",
  });
});

test("a member signs in to a server with OAuth, calls it as themselves, and is warned when a sign-out leaves the token live", async () => {
  const { servers, issuer } = await guardedServer();
  const running = await toolyard({ servers, settings: OPEN });
  const ada = await member(running, "ada");
  const page = await signedIn(running, ada.token, { extraHTTPHeaders: { "x-who": "ada" } });
  await page.getByRole("link", { name: "docs" }).click();
  await page.press("Sign in");
  await page.sees('ada is now signed in to "docs"');
  await page.getByRole("link", { name: "Go to the console" }).click();
  await page.sees("signed in", page.getByRole("article"));
  expect(textOf(await ada.call("docs__whoami"))).toBe("ada");
  issuer.intercept = (_request, response) => response.writeHead(500).end();
  await page.press("Sign out", page.getByRole("article"));
  await page.sees("its token is still live", page.getByRole("alert"));
  await page.sees("sign-in needed");
});

test("what is pasted or edited is what is saved, and a conflict loses neither side", async () => {
  const user = home({ servers: { mine: { command: "mine", disabled: true } } });
  const page = await signedIn(await toolyard({ home: user }));
  const plain = JSON.stringify(fixture("plain")).slice(1, -1);
  const paste = async (version, timeout) => {
    await page
      .getByLabel("Another client's config")
      .fill(`{ "mcp": { "excluded": ["one", "two", "mine"] }, "mcpServers": {
      "one": { ${plain}, "env": { "ID": 1234567890123456789, "V": ${version} } },
      "two": { ${plain}, "timeout": ${timeout} }, "mine": { ${plain} } } }`);
    await page.press("Add these");
  };
  await page.go("Servers");
  await page.press("Add a server");
  await page.getByLabel("URL").fill("https://typed.example/mcp");
  await page.dialog.getByText("Local", { exact: true }).click();
  await page.getByLabel("Command").fill("typed");
  await page.dialog.getByText("Remote", { exact: true }).click();
  expect([await page.getByLabel("URL").inputValue(), await page.getByLabel("Command").inputValue()]).toEqual([
    "https://typed.example/mcp",
    "typed",
  ]);

  await page.getByRole("tab", { name: "Paste a config" }).click();
  await paste("1.10", '"soon"');
  await page.sees('"mine" was not saved', page.dialog);
  expect(savedIn(user).one).toMatchObject({ disabled: true, env: { ID: "1234567890123456789", V: "1.10" } });
  expect(savedIn(user).mine.command).toBe("mine");
  await page.getByLabel('Replace "mine"').check();
  await paste("1.20", '"2s"');
  await page.dialog.getByRole("listitem").filter({ hasText: 'Replaced "one".' }).waitFor();
  expect(savedIn(user)).toMatchObject({ one: { env: { V: "1.20" } }, mine: fixture("plain") });
  await page.keyboard.press("Escape");

  await page.press("Edit", page.getByRole("article", { name: "one" }));
  const entry = page.getByLabel("Its entry in mcp.json");
  const edit = async () =>
    entry.fill(
      (await entry.inputValue()).replace(
        '"env": {',
        '"timeout": 1.50, "env": { "N": 9007199254740993, "W": 3.10, // Mine\n',
      ),
    );
  await edit();
  const { one, ...others } = savedIn(user);
  user.writeServers({ ...others, one: { ...one, env: { ...one.env, TOKEN: "a colleague's" } } });
  await page.press("Save");
  await page.sees("has been changed since you read it");
  await page.press("Load the saved entry");
  await page.sees("// Mine", page.dialog.locator("pre"));
  expect(await page.accessibilityViolations()).toEqual([]);
  await edit();
  await page.press("Save");
  await page.dialog.waitFor({ state: "hidden" });
  expect(savedIn(user).one).toMatchObject({
    timeout: 1.5,
    env: { ID: "1234567890123456789", N: "9007199254740993", W: "3.10", TOKEN: "a colleague's" },
  });
});

test("200 servers are shown a page at a time, and are searched from the URL", async () => {
  const entries = Array.from({ length: 200 }, (_, at) => [
    `server-${at}`,
    { command: "none", disabled: true },
  ]);
  const page = await signedIn(await toolyard({ servers: Object.fromEntries(entries) }));
  await page.go("Servers");
  await page.press("Page 8");
  await page.sees("176 to 200 of 200");
  expect(await page.getByRole("article").count()).toBe(25);
  expect(await page.accessibilityViolations()).toEqual([]);

  await page.getByRole("searchbox").pressSequentially("DISABLED r-42");
  await page.reload();

  await expect
    .poll(() => page.getByRole("article").getByRole("heading").allInnerTexts())
    .toEqual(["server-42"]);
});

test("a REST API is added from its description", async () => {
  const [running, api] = [await toolyard(), await serveRestApi()];
  const page = await signedIn(running);
  await page.go("Servers");
  await page.press("Add a server");

  await page.dialog.getByText("REST API").click();
  await page.dialog.getByRole("textbox", { name: "Name" }).fill("billing");
  await page.getByLabel("OpenAPI description").fill(api.openapi);
  await page.getByLabel("Query parameters").fill("key=a=b");
  await page.press("Add", page.dialog);

  await page.sees("2 tools");
  expect((await running.call("billing__echo")).structuredContent.url).toBe("/echo?key=a%3Db");
});
