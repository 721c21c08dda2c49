import { expect, test } from "vitest";
import { textOf, toolyard } from "../e2e/harness.ts";
import { guardedServer, member, OPEN } from "../e2e/team-harness.ts";
import { listing, packaged, startSlowRegistry } from "../fixtures/registry.mjs";
import { signedIn } from "./console-harness.ts";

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
