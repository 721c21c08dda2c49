import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refusal } from "../e2e/cli-harness.ts";
import { ADMIN_TOKEN, fixture, home, toolyard } from "../e2e/harness.ts";
import { behindProvider } from "../e2e/provider-harness.ts";
import { invited, OPEN } from "../e2e/team-harness.ts";
import { browser } from "../support/browser.mjs";
import { consent, submit } from "../support/consent.mjs";

const SERVERS = { mine: fixture("plain", { env: { KEY: "${user:MY_KEY}" } }) };
const fileOf = (user) => join(user.dir, ".config/toolyard/login.json");
const whoIs = async (user, ...flags) => JSON.parse((await user.run(["whoami", "--json", ...flags])).stdout);

/** Runs `toolyard login` with this browser. Where there is no BROWSER, the command shows a code. */
async function logIn(user, url, theirs, { env, ...fields } = {}) {
  const login = user.start(["login", url], { env });
  const [page] = await login.printed(/^http\S+(?=\n)/m);
  const { location } = await consent(theirs, page, fields);
  if (location) await fetch(location);
  return { code: await login.exited, stdout: login.stdout, stderr: login.stderr, page };
}

test("a colleague goes from an invitation to a signed-in command, whose changes reach the gateway, and signs out", async () => {
  const running = await toolyard({ servers: SERVERS, settings: OPEN });
  const invitation = await running.home.run(["user", "invite", "alice"]);
  const [alices, laptop] = [browser(), home({ env: { TOOLYARD_TOKEN: "of-a-gateway-on-the-laptop" } })];
  await submit(alices, invitation.stdout.trim());

  const login = await logIn(laptop, `${running.url}/mcp`, alices, {
    approve: "on",
    env: { BROWSER: "true" },
  });

  expect(login).toMatchObject({ code: 0, page: expect.stringContaining("/oauth/authorize") });
  expect(await whoIs(laptop)).toEqual({
    url: running.url,
    name: "alice",
    scopes: ["call", "approve"],
    profiles: ["default"],
  });
  expect(statSync(fileOf(laptop)).mode & 0o777).toBe(0o600);
  expect(await laptop.run(["secret", "set", "MY_KEY", "hers"])).toEqual({
    code: 0,
    stdout: "Set your MY_KEY.\n",
    stderr: "",
  });
  expect(existsSync(laptop.dataDir)).toBe(false);
  expect((await laptop.run(["token", "list"])).stdout).toContain(
    "Toolyard's command line (connected client)",
  );
  expect((await whoIs(laptop, "--data-dir", laptop.dataDir)).name).toBe("admin");

  const { token } = JSON.parse(readFileSync(fileOf(laptop), "utf8"));
  expect((await laptop.run(["logout"])).stdout).toBe(`Signed out of ${running.url}.\n`);
  expect((await running.api("GET", "/me", undefined, { token })).status).toBe(401);
  expect((await whoIs(laptop)).url).toBeUndefined();
});

test("with no browser it shows a code, commands renew the sign-in side by side, and a revoked one says so", async () => {
  const running = await toolyard();
  const [alices, laptop] = [await invited(running, "alice"), home()];
  function expire() {
    const login = JSON.parse(readFileSync(fileOf(laptop), "utf8"));
    writeFileSync(fileOf(laptop), JSON.stringify({ ...login, token: "expired", expiresAt: 0 }));
  }
  expect(await logIn(laptop, running.url, alices, { decision: "deny" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("did not allow it"),
  });

  expect(await logIn(laptop, running.url, alices)).toMatchObject({
    code: 0,
    page: expect.stringContaining("/device?"),
  });

  expire();
  expect(await Promise.all([whoIs(laptop), whoIs(laptop), whoIs(laptop)])).toMatchObject(
    Array(3).fill({ name: "alice" }),
  );
  await running.api("DELETE", `/tokens/${(await running.api("GET", "/tokens")).body.tokens.at(-1).id}`);
  expire();
  expect(await laptop.run(["whoami"])).toEqual(refusal(1, `Run: toolyard login ${running.url}`));
});

test("a gateway that leaves sign-in to its provider takes a token, which goes to no other gateway", async () => {
  const { url } = await behindProvider({ authorization_server: "provider" });
  const laptop = home();

  expect(await laptop.run(["login", url])).toEqual(refusal(2, "--token -"));
  expect(await laptop.run(["login", url, "--token", "wrong"])).toEqual(refusal(1, "not valid"));
  expect(
    (await laptop.run(["login", url, "--token", "-"], { input: `Bearer ${ADMIN_TOKEN}\r\n` })).code,
  ).toBe(0);

  expect(await whoIs(laptop)).toMatchObject({ url, name: "admin" });
  expect(await laptop.run(["whoami", "--url", url.replace("127.0.0.1", "localhost")])).toEqual(
    refusal(2, "needs its token"),
  );
  expect(await laptop.run(["login", url.replace("127.0.0.1", "localhost")])).toEqual(
    refusal(2, `Run: toolyard login ${url}`),
  );
  writeFileSync(fileOf(laptop), `{"token": ${ADMIN_TOKEN}`);
  expect(await laptop.run(["whoami"])).toEqual({
    ...refusal(1, ""),
    stderr: expect.stringMatching(
      /^error: \S+ is damaged. Run "toolyard logout", and then sign in again.\n$/,
    ),
  });
  expect((await laptop.run(["logout"])).code).toBe(0);
});

test("a command says when it changes a store on this machine that nothing uses", async () => {
  const [bare, own] = [home(), home({ servers: SERVERS, settings: OPEN })];
  const warning = expect.stringMatching(/This changed the store on this machine.*toolyard login URL/);
  const stderrOf = async (user, words) => (await user.run(words.split(" "))).stderr;

  expect(await stderrOf(bare, "secret set MY_KEY x")).toEqual(warning);
  expect(await stderrOf(bare, "user add bob --role admin")).toEqual(warning);
  expect(await stderrOf(bare, "user list")).toBe("");
  expect(await stderrOf(own, "secret set OTHER_KEY x")).toEqual(warning);
  expect(await stderrOf(own, "secret set MY_KEY x")).toBe("");
  expect(await stderrOf(own, "user add bob")).toBe("");
});
