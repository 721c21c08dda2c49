import { hash } from "node:crypto";
import { openLocalStore } from "@toolyard/store";
import { expect, test } from "vitest";
import { WAS_FORMAT_1 } from "../../libs/store/src/format.ts";
import { stopDate } from "../fixtures/clock.mjs";
import { refusal } from "../fixtures/gateway.mjs";
import { AUDIENCE, behind, PROVIDERS, RULES } from "../fixtures/identity-providers.mjs";
import { scratch } from "../fixtures/scratch.mjs";

const MINUTE = 60_000;
const WITH_GROUPS = ["Okta", "Entra", "Auth0", "Keycloak"];
const BY_DOMAIN = {
  groups: [
    { domain: "example.com", profile: "developers" },
    { email: "Root@example.com", role: "admin" },
  ],
};

const secretsOf = async (api) => (await api("GET", "/secrets")).body.secrets.map(({ name }) => name);

test.each(WITH_GROUPS)(
  "%s: a browser and an MCP client are one person, with the profiles of all their groups",
  async (name) => {
    const { people, signIn, withJwt, userNames } = await behind(name);
    people.ada.groups = ["eng", "sales", "chess"];

    const [browser, client] = [await signIn("ada"), await withJwt("ada")];
    await browser("PUT", "/secrets/KEY", { value: "x" });

    expect(await secretsOf(client)).toEqual(["KEY"]);
    expect(await userNames()).toEqual(["ada@example.com"]);
    for (const api of [browser, client])
      expect((await api("GET", "/me")).body.profiles).toEqual(["developers", "sellers"]);
  },
);

test.each(WITH_GROUPS)(
  "%s: someone in none of the groups is not let in, and is not made a user",
  async (name) => {
    const { people, signIn, withJwt, userNames } = await behind(name);
    people.ada.groups = [];

    expect((await signIn("ada")).page.text).toContain("none of the groups");
    expect(await (await withJwt("ada"))("GET", "/me")).toEqual(refusal(401, "none of the groups"));
    expect(await userNames()).toEqual([]);
  },
);

test("a rule for everyone else applies only to them, and never to someone whose groups are unknown", async () => {
  const { people, withJwt } = await behind("Entra", {
    groups: [...RULES, { group: "*", profile: "sellers" }],
  });
  const pass = stopDate();
  async function inGroups(groups) {
    people.ada.groups = groups;
    await pass(1000);
    return (await withJwt("ada"))("GET", "/me");
  }

  expect((await inGroups(["eng"])).body.profiles).toEqual(["developers"]);
  expect((await inGroups([])).body.profiles).toEqual(["sellers"]);
  expect(await inGroups(Array(201).fill("eng"))).toEqual(refusal(401, "too many"));
  expect((await inGroups(["eng"])).status).toBe(200);
});

test("Google needs rules, and admits only a verified address of a domain that it hosts", async () => {
  await expect(behind("Google", { groups: [] })).rejects.toThrow("Google signs in anyone");
  const { people, signIn, userNames, withToken } = await behind("Google", BY_DOMAIN);
  Object.assign(people, {
    root: { id: "1", login: "root@example.com", hd: "example.com" },
    stranger: { id: "2", login: "eve@gmail.com" },
    privateAccount: { id: "3", login: "left@example.com" },
    unverified: { id: "4", login: "new@example.com", hd: "example.com", isVerified: false },
    lookalike: { id: "5", login: "eve@notexample.com", hd: "notexample.com" },
  });

  expect((await (await signIn("ada"))("GET", "/me")).body).toMatchObject({
    scopes: ["call", "approve"],
    profiles: ["developers"],
  });
  expect((await (await signIn("root"))("GET", "/me")).body.scopes).toContain("admin");
  for (const who of ["stranger", "privateAccount", "unverified", "lookalike"])
    expect((await signIn(who)).page.text, who).toContain("no verified email address");
  expect(await userNames()).toEqual(["ada@example.com", "root@example.com"]);
  expect(await withToken("ya29.a0AfH6SMB")("GET", "/me")).toEqual(refusal(401, "it is opaque"));
});

test("a token that is opaque, or is for another audience or from another issuer, is told so", async () => {
  const { withToken, withJwt } = await behind("Auth0");
  const me = async (claims) => (await withJwt("ada", claims))("GET", "/me");

  expect(await withToken("eyJhbGciOiJkaXIifQ..aXY.Y2lwaGVy.dGFn")("GET", "/me")).toEqual(
    refusal(401, `JWTs for the audience "${AUDIENCE}"`),
  );
  expect(await me({ aud: "account" })).toEqual(refusal(401, `its audience is "account", but this gateway's`));
  expect(await me({ iss: "https://acme.eu.auth0.com" })).toEqual(
    refusal(401, 'its issuer is "https://acme.eu.auth0.com", but'),
  );
  expect((await me({ aud: [AUDIENCE, "https://acme.eu.auth0.com/userinfo"] })).status).toBe(200);
});

test("user_claim identifies people, and those who signed in before it was set keep what they have", async () => {
  const at = scratch();
  const before = await behind("Keycloak", {}, { at });
  await (await before.withJwt("ada"))("PUT", "/secrets/KEY", { value: "x" });
  await before.close();
  const { withJwt } = await behind("Keycloak", { user_claim: "employee" }, { at });

  expect(await secretsOf(await withJwt("ada", { employee: 7 }))).toEqual(["KEY"]);
  expect(await secretsOf(await withJwt("ada", { employee: 7, sub: "new" }))).toEqual(["KEY"]);
  expect(await secretsOf(await withJwt("ada", { employee: 8 }))).toEqual([]);
  expect(await (await withJwt("ada"))("GET", "/me")).toEqual(refusal(401, 'no "employee" claim'));
});

/** A gateway whose store has admins that format 1 made from these kinds of Ada's tokens, with the kinds as their names. */
async function upgraded(name, kinds) {
  const at = scratch();
  const { store } = openLocalStore(at("data"), undefined, () => {});
  const ada = { id: "00u-ada", login: "ada@example.com", groups: [] };
  const users = kinds.map((kind, createdAt) => {
    const digest = hash(
      "sha256",
      JSON.stringify([PROVIDERS[name].issuer, PROVIDERS[name][kind](ada).sub]),
      "hex",
    );
    return { id: `o${digest.slice(0, 32)}`, name: kind, role: "admin", source: "oidc", createdAt };
  });
  await store.set("users", JSON.stringify(users));
  await store.set(WAS_FORMAT_1, "yes");
  await store.close();
  return behind(name, {}, { at });
}

const nameOf = async (api) => (await api("GET", "/me")).body.name;

test.each(["Okta", "Entra"])("%s: a user from format 1 becomes the person's one user", async (name) => {
  const { signIn, withJwt, userNames } = await upgraded(name, ["accessToken"]);

  expect([await nameOf(await withJwt("ada")), await nameOf(await signIn("ada"))]).toEqual([
    "accessToken",
    "accessToken",
  ]);
  expect(await userNames()).toEqual(["accessToken"]);
});

test.each(["Okta", "Entra"])(
  "%s: two users from format 1 both follow the provider, until one is removed",
  async (name) => {
    const { api, people, signIn, withJwt } = await upgraded(name, ["idToken", "accessToken"]);
    const pass = stopDate();
    const browser = await signIn("ada");
    expect([await nameOf(browser), await nameOf(await withJwt("ada"))]).toEqual(["idToken", "accessToken"]);

    people.ada.groups = ["sales"];
    await pass(1000);
    await nameOf(await withJwt("ada"));
    expect((await browser("GET", "/me")).body.profiles).toEqual(["sellers"]);
    await api("DELETE", "/users/accessToken");
    await pass(1000);
    expect(await nameOf(await withJwt("ada"))).toBe("idToken");
  },
);

test("at Okta, someone who is given a leaver's login does not get the leaver's user", async () => {
  const { people, withJwt } = await upgraded("Okta", ["accessToken"]);
  await (await withJwt("ada"))("PUT", "/secrets/KEY", { value: "x" });
  people.another = { ...people.ada, id: "00u-new" };

  expect(await secretsOf(await withJwt("another"))).toEqual([]);
});

/** Ada as an admin, with a browser, and a token that she has made in it. */
async function withAdmin(name, oidc) {
  const running = await behind(name, oidc);
  running.people.ada.groups = ["ops"];
  const pass = stopDate();
  const browser = await running.signIn("ada");
  const token = running.withToken(
    (await browser("POST", "/tokens", { scopes: ["call", "admin"] })).body.token,
  );
  return { ...running, pass, browser, token };
}

test.each(WITH_GROUPS)(
  "%s: a demotion reaches an idle browser and its tokens before their next request",
  async (name) => {
    const { people, pass, browser, token, provider } = await withAdmin(name);
    await pass(10 * MINUTE);
    expect(
      await Promise.all([browser, token].map(async (api) => (await api("GET", "/users")).status)),
    ).toEqual([200, 200]);
    expect(provider.refreshes).toBe(1);

    people.ada.groups = ["eng"];
    await pass(10 * MINUTE);

    expect(await browser("POST", "/tokens", { service: "mine", scopes: ["admin"] })).toEqual(
      refusal(403, '"admin" scope'),
    );
    expect((await token("GET", "/me")).body).toMatchObject({ scopes: ["call"], profiles: ["developers"] });
  },
);

test.each([
  ["a member does not wait for it", ["eng"], ["developers"]],
  ["an admin waits", ["ops"], ["sellers"]],
])("someone who is active is refreshed every five minutes, and %s", async (_, groups, seen) => {
  const { people, signIn, provider } = await behind("Keycloak");
  const pass = stopDate();
  people.ada.groups = groups;
  const browser = await signIn("ada");
  const profiles = async () => (await browser("GET", "/me")).body.profiles;
  people.ada.groups = ["sales"];

  await pass(5 * MINUTE - 1);
  await profiles();
  expect(provider.refreshes).toBe(0);
  await pass(1);
  expect(await profiles()).toEqual(seen);
  await expect.poll(profiles).toEqual(["sellers"]);
});

test("an outage that is over does not let a leaver make one more request", async () => {
  const { people, pass, token, provider } = await withAdmin("Keycloak");
  provider.isDown = true;
  await pass(10 * MINUTE);
  expect((await token("GET", "/me")).status).toBe(200);

  [provider.isDown, people.ada] = [false, undefined];
  await pass(600 * MINUTE);

  expect((await token("POST", "/tokens", { service: "mine", scopes: ["admin"] })).status).toBe(401);
});

test("at Entra, whose tokens are dated early, a new one lets someone in whose refresh token has expired", async () => {
  const { people, pass, token, withJwt } = await withAdmin("Entra");
  const { ada } = people;
  const old = await withJwt("ada");
  people.ada = undefined;
  await pass(10 * MINUTE);
  for (const held of [token, old]) expect((await held("GET", "/me")).status).toBe(401);

  people.ada = ada;
  expect((await (await withJwt("ada", { iat: Date.now() / 1000 - 300 }))("GET", "/me")).status).toBe(200);
});

test("a token that lacks the scope for groups does not escape a group that restricts its person", async () => {
  const groups = [
    { group: "eng", profile: "developers" },
    { group: "*", profile: "sellers" },
  ];
  const { people, withJwt } = await behind("Okta", { groups, scopes: ["groups"] });
  people.ada.groups = [];

  expect(await (await withJwt("ada"))("GET", "/me")).toEqual(refusal(401, "did not ask for the scopes"));
  expect((await (await withJwt("ada", { scp: ["groups"] }))("GET", "/me")).body.profiles).toEqual([
    "sellers",
  ]);
});

test("Okta's UserInfo says whether an address is verified", async () => {
  const { signIn } = await behind("Okta", BY_DOMAIN);

  expect((await (await signIn("ada"))("GET", "/me")).body.profiles).toEqual(["developers"]);
});

test("nobody gets an approver's name by choosing it as their login", async () => {
  const { api, people, withJwt } = await behind("Keycloak");
  await api("PUT", "/profiles/careful", { approvers: { users: ["lee"] } });
  people.ada.login = "lee";

  expect(await nameOf(await withJwt("ada"))).toMatch(/^lee-/);
});

test("rules that are removed from the settings or added to them apply at the next start", async () => {
  const at = scratch();
  const before = await behind("Keycloak", { refresh: false }, { at });
  before.people.ada.groups = ["ops", "eng", "chess"];
  const { token } = (await (await before.signIn("ada"))("POST", "/tokens", { scopes: ["call", "admin"] }))
    .body;
  await before.close();

  const { withToken } = await behind(
    "Keycloak",
    { groups: [...RULES.slice(1), { group: "chess", profile: "sellers" }] },
    { at },
  );

  expect((await withToken(token)("GET", "/me")).body).toMatchObject({
    scopes: ["call"],
    profiles: ["developers", "sellers"],
  });
});

test.each(Object.keys(PROVIDERS))(
  "%s: a refused refresh stops a leaver's browser and tokens",
  async (name) => {
    const oidc = name === "Google" ? { groups: [{ domain: "example.com", role: "admin" }] } : {};
    const { api, people, pass, browser, token } = await withAdmin(name, oidc);
    await pass(10 * MINUTE);
    expect((await token("GET", "/me")).status).toBe(200);

    people.ada = undefined;
    await pass(10 * MINUTE);

    for (const held of [browser, token])
      expect(await held("GET", "/me")).toEqual(refusal(401, "has not confirmed"));
    expect((await api("GET", "/users")).body.users).toMatchObject([{ shutOut: "unconfirmed" }]);
    expect((await api("GET", "/audit?action=user.unconfirm")).body.entries).toMatchObject([
      { details: { reason: "invalid_grant" } },
    ]);
  },
);

test("a newer access token without the admin group demotes the browser at once", async () => {
  const { people, pass, browser, withJwt } = await withAdmin("Okta");
  people.ada.groups = [];
  await pass(1000);

  await (await withJwt("ada"))("GET", "/me");

  expect(await browser("GET", "/users")).toEqual(refusal(401, "none of the groups"));
});

test.each([
  ["the provider is down", {}, 24 * 60 * MINUTE],
  ["refresh is off", { refresh: false, confirmation_timeout: 3600 }, 60 * MINUTE],
])("while %s, tokens work until the timeout, and again after a sign-in", async (_, oidc, timeout) => {
  const { pass, token, provider, signIn } = await withAdmin("Keycloak", oidc);
  provider.isDown = oidc.refresh !== false;

  await pass(timeout - 1);
  expect((await token("GET", "/me")).status).toBe(200);
  await pass(1);
  expect(await token("GET", "/me")).toEqual(refusal(401, "Sign in at"));
  provider.isDown = false;
  await signIn("ada");
  expect((await token("GET", "/me")).status).toBe(200);
});
