import { expect, test } from "vitest";
import { browser } from "../support/browser.mjs";
import { SECRET_KEY } from "../support/cluster.mjs";
import { redisTest } from "./cluster-harness.ts";
import { LIST_CHANGED, namesOf } from "./discovery-harness.ts";
import { CLIENT_TOKEN, home, MODES, textOf, toolyard, until } from "./harness.ts";
import { openListener } from "./pairings.ts";
import { apiWithToken, guardedServer, logInAs, member, OPEN, signInAs } from "./team-harness.ts";

async function setUp(oauth = {}, options = {}) {
  const guarded = await guardedServer(oauth);
  return { ...guarded, running: await toolyard({ servers: guarded.servers, settings: OPEN, ...options }) };
}

test("S7: each person acts as themselves, and one with no grant gets a link", async () => {
  const { issuer, running } = await setUp();
  const [ada, bob, cy] = await Promise.all(["ada", "bob", "cy"].map((name) => member(running, name)));
  await signInAs("ada", ada);
  await signInAs("bob", bob);

  expect(textOf(await ada.call("docs__whoami"))).toBe("ada");
  expect(textOf(await bob.call("docs__whoami"))).toBe("bob");
  expect(await bob.toolNames()).toEqual(["docs__whoami", "docs__save", "docs__of_bob"]);
  expect(await cy.toolNames()).toEqual(["docs__sign_in"]);
  expect((await cy.api("GET", "/servers")).body.servers).toMatchObject([
    { name: "docs", state: "sign-in needed" },
  ]);
  expect(await cy.call("docs__whoami")).toMatchObject({
    code: "sign_in_needed",
    signInUrl: expect.stringContaining(running.url),
  });

  const { access_token: access, refresh_token: refresh } = issuer.issued[1];
  await (await issuer.provider.AccessToken.find(access)).destroy();
  await (await issuer.provider.RefreshToken.find(refresh)).destroy();
  expect(await bob.call("docs__whoami")).toMatchObject({ code: "sign_in_needed" });
  await expect.poll(async () => (await ada.api("GET", "/servers/docs")).body.state).toBe("ready");
  expect(textOf(await ada.call("docs__whoami"))).toBe("ada");

  await running.api("PATCH", "/users/ada", { profile: null });
  expect((await ada.api("DELETE", "/servers/docs/sign-in")).body).toEqual({ hadGrant: true, revoked: true });
});

test("a link works only for its person, whose client is then notified of the new tools", async () => {
  const { running } = await setUp();
  const [ada, bob] = await Promise.all(["ada", "bob"].map((name) => member(running, name)));
  const { wire, received } = await openListener("legacy", `${running.url}/mcp`, [], { token: ada.token });
  const [link] = /http\S+/.exec(textOf(await wire.call("docs__sign_in")));
  const [hers, his] = [browser("ada"), browser("bob")];

  expect((await ada.api("POST", "/servers/docs/sign-in")).body.url).toBe(link);
  expect((await his.visit(link)).status).toBe(401);
  await his.signIn(running.url, bob.token);
  expect(await his.visit(link)).toMatchObject({
    status: 403,
    text: expect.stringContaining("not made for bob"),
  });

  // A sign-in that one person started cannot be finished by another.
  for (const other of [his, browser("cy")]) {
    const { next } = await hers.signIn(running.url, ada.token, link.slice(running.url.length), {
      until: /\/auth\?/,
    });
    expect((await other.visit(next)).status).toBe(403);
  }
  expect(await ada.toolNames()).toEqual(["docs__sign_in"]);

  const done = await hers.visit(link);
  expect(done).toMatchObject({ status: 200, text: expect.stringContaining("ada is now signed in") });
  expect((await hers.visit(done.url)).status, "the callback again").toBe(400);
  await expect.poll(() => received).toContainEqual(expect.objectContaining({ method: LIST_CHANGED }));
  await expect.poll(async () => namesOf(await wire.tools())).toContain("docs__of_ada");
});

test("a callback that names another issuer is refused, and an issuer's text stays text", async () => {
  const { running, issuer } = await setUp();
  const start = async () => (await running.api("POST", "/servers/docs/sign-in")).body.url;

  const forged = new URL((await browser("ada").visit(await start(), { until: /oauth\/callback\?/ })).next);
  forged.searchParams.set("iss", "https://other.example");
  expect((await browser().visit(forged.href)).status).toBe(403);
  expect(issuer.issued).toEqual([]);

  expect((await browser("nobody").visit(await start())).text).toContain(
    "access_denied: &lt;b&gt;No&lt;/b&gt;, thanks",
  );
});

test("the callback comes from the public URL, else from the request, and never from forwarding headers", async () => {
  const headers = {
    "x-forwarded-host": "other.example",
    "x-forwarded-proto": "https",
    forwarded: "host=other.example",
  };
  const callbackOf = async ({ api }) =>
    (await api("POST", "/servers/docs/sign-in", undefined, { headers })).body.redirectUri;
  const { running, servers } = await setUp();
  const behindProxy = await toolyard({ servers, args: ["--public-url", "https://tools.example.com/yard/"] });

  expect(await callbackOf(running)).toBe(`${running.url}/oauth/callback`);
  expect(await callbackOf(behindProxy)).toBe("https://tools.example.com/yard/oauth/callback");
});

test("a shared grant is an admin's to make, and serves everyone", async () => {
  const { running } = await setUp({ grant: "shared" });
  const ada = await member(running, "ada");
  expect((await ada.call("docs__whoami")).detail).toContain("An admin signs in");
  expect((await ada.api("POST", "/servers/docs/sign-in")).status).toBe(403);

  await signInAs("robot", running);

  expect(textOf(await ada.call("docs__whoami"))).toBe("robot");
  expect((await ada.api("DELETE", "/servers/docs/sign-in")).status).toBe(403);
  await running.api("DELETE", "/servers/docs/sign-in");
  expect(await ada.call("docs__whoami")).toMatchObject({ code: "sign_in_needed" });
});

test("the CLI signs in through a running gateway, for both start-up tokens, and a refused token is replaced", async () => {
  const { running, issuer, server } = await setUp();
  const client = apiWithToken(running, CLIENT_TOKEN);

  const login = await logInAs(
    "ada",
    home({ env: { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: CLIENT_TOKEN } }),
  );

  expect(login.code, login.stderr).toBe(0);
  expect(textOf(await running.call("docs__whoami"))).toBe("ada");
  await (await issuer.provider.AccessToken.find(issuer.issued[0].access_token)).destroy();
  expect(textOf(await client.call("docs__whoami"))).toBe("ada");
  expect([issuer.refreshes, server.ran.length]).toEqual([1, 2]);
});

redisTest("S1: 200 calls through two gateways at expiry make one refresh and no failure", async () => {
  const { running, issuer } = await setUp({}, { mode: "redis", cluster: { workers: 0 } });
  issuer.lifeSeconds = 3;
  await signInAs("ada", running);
  issuer.lifeSeconds = 3600;
  await until(async () => !(await issuer.provider.AccessToken.find(issuer.issued[0].access_token)));

  const results = await Promise.all(
    Array.from({ length: 200 }, (_, at) => running.gateways[at % 2].call("docs__whoami")),
  );

  expect(results.map(textOf)).toEqual(Array(200).fill("ada"));
  expect(issuer.refreshes).toBe(1);
});

test.each(MODES)("the secret key is rotated without losing grants or secrets: %s", async (mode) => {
  const { servers, server } = await guardedServer();
  const env = { TOOLYARD_SECRET_KEY: "the first key" };
  const user = home({ servers, env });
  const restart = (secretKey) => {
    env.TOOLYARD_SECRET_KEY = secretKey;
    return toolyard({ home: user, mode, cluster: { gateways: 1, workers: 0, secretKey } });
  };
  const first = await restart(SECRET_KEY);
  await signInAs("ada", first);
  await first.api("PUT", "/secrets/KEY", { value: "mine" });
  await first.api("PUT", "/servers/added", { definition: { url: server.url } });
  await first.stop();

  env.TOOLYARD_SECRET_KEY_PREVIOUS = SECRET_KEY;
  await (await restart("the second key")).stop();
  delete env.TOOLYARD_SECRET_KEY_PREVIOUS;
  const last = await restart("the second key");

  expect(textOf(await last.call("docs__whoami"))).toBe("ada");
  expect((await last.api("GET", "/secrets")).body.secrets).toMatchObject([{ name: "KEY" }]);
  expect((await last.api("GET", "/servers/added")).status).toBe(200);
});

redisTest("tokens that are rotated while Redis is down are stored once it is back", async () => {
  const { running, issuer } = await setUp(
    {},
    { mode: "redis", cluster: { gateways: 1, workers: 0, fsync: true } },
  );
  const dropAccess = async () =>
    (await issuer.provider.AccessToken.find(issuer.issued.at(-1).access_token)).destroy();
  await signInAs("ada", running);
  await running.call("docs__whoami");
  await dropAccess();
  let killing: unknown;
  issuer.intercept = (request) => {
    if (request.url === "/token") killing ??= running.redis.kill();
  };

  const calling = running.call("docs__whoami");
  await until(() => issuer.refreshes === 1);
  await killing;
  await running.redis.start();

  expect(textOf(await calling)).toBe("ada");
  await dropAccess();
  await expect
    .poll(async () => (await running.call("docs__whoami")).content)
    .toMatchObject([{ text: "ada" }]);
});
