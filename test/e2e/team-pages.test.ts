import { expect, test } from "vitest";
import { browser } from "../support/browser.mjs";
import { submit } from "../support/consent.mjs";
import { fixture, toolyard } from "./harness.ts";
import { issue, member, OPEN } from "./team-harness.ts";

test("users and tokens are searched in any case, and a member's search finds only their own", async () => {
  const running = await toolyard({ settings: { profiles: { leads: {} } } });
  const ada = await member(running, "Ada", { profile: "leads", scopes: ["approve"] });
  await member(running, "adam");
  await member(running, "bob");
  await issue(running, { label: "Deploys" });
  const names = async (query) =>
    (await running.api("GET", `/users?${query}`)).body.users.map(({ name }) => name);
  const owners = async (query, { api } = running) =>
    (await api("GET", `/tokens?${query}`)).body.tokens.map(({ user }) => user);

  expect([await names("q=AD"), await names("profile=leads")]).toEqual([["Ada", "adam"], ["Ada"]]);
  expect(await owners("q=ada")).toEqual(["Ada", "adam"]);
  expect([await owners("q=deploy"), await owners("own=true")]).toEqual([["admin"], ["admin"]]);
  expect(await owners("q=ada", ada)).toEqual(["Ada"]);
});

test("a token is told how long those that it makes can last, and which token has a scope that it lacks", async () => {
  const running = await toolyard({ servers: { plain: fixture("plain") }, settings: OPEN });
  const caller = await member(running, "ada");
  const ada = await issue(running, { user: "ada", scopes: ["call", "approve"], expiresIn: 3600 });
  const { latestExpiry } = (await ada.api("GET", "/me")).body;

  expect((await ada.api("POST", "/tokens", {})).body).toMatchObject({
    expiresAt: latestExpiry,
    warnings: [expect.stringContaining("cannot outlast")],
  });
  expect((await ada.api("POST", "/tokens", { expiresIn: 60 })).body.warnings).toEqual([]);
  expect((await caller.api("POST", "/tokens", {})).body.detail).toMatch(/"approve" scope.*by invitation/);
});

test("the page that a hint links to keeps the lines of a secret", async () => {
  const script =
    'process.stderr.write(process.env.KEY === "one\\ntwo\\n" ? "as typed" : "changed"); process.exit(1)';
  const servers = { keyed: { command: process.execPath, args: ["-e", script], env: { KEY: "${user:KEY}" } } };
  const running = await toolyard({ servers, settings: OPEN });
  const ada = await member(running, "ada");
  const status = async () => (await ada.api("GET", "/servers/keyed")).body;
  expect((await status()).missingSecrets).toEqual(["KEY"]);
  const [link] = /http[^\s"]+/.exec(JSON.stringify(await ada.call("keyed__set_up")));
  const hers = browser("ada");
  await hers.signIn(running.url, ada.token);

  expect((await hers.visit(link)).text).toContain('<textarea name="KEY"');
  await submit(hers, link, { KEY: "one\r\ntwo\r\n" });

  await expect.poll(async () => (await status()).error).toContain("as typed");
});
