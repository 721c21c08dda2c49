import { request } from "node:http";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, reference, textOf, toolyard } from "../e2e/harness.ts";
import { behindProvider } from "../e2e/provider-harness.ts";
import { apiWithToken } from "../e2e/team-harness.ts";
import { listen } from "../fixtures/loopback.mjs";
import { openTab } from "./console-harness.ts";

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

test("a person signs in to the console with the team's provider, and comes back to the page that they asked for", async () => {
  const { url } = await behindProvider();
  const page = await openTab(`${url}/#/tools`, { extraHTTPHeaders: { "x-who": "ada" } });
  await page.getByRole("link", { name: "Sign in with your team's account" }).click();
  await page.getByPlaceholder("Search 1 tool").waitFor();
  await page.sees("ada", page.getByRole("banner"));
});
