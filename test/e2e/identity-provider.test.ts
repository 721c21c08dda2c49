import { generateKeyPairSync } from "node:crypto";
import { auth } from "@modelcontextprotocol/client";
import { expect, test } from "vitest";
import { browser } from "../support/browser.mjs";
import { namesOf } from "./discovery-harness.ts";
import { ADMIN_TOKEN, client, toolyard } from "./harness.ts";
import { openListener } from "./pairings.ts";
import { behindProvider } from "./provider-harness.ts";
import { member, OPEN } from "./team-harness.ts";

test("a real MCP client finds the provider from the 401, signs in, and gets its group's profile", async () => {
  const { url } = await behindProvider({ authorization_server: "provider" });
  const challenge = (await fetch(`${url}/mcp`, { method: "POST" })).headers.get("www-authenticate");
  expect(challenge).toBe(
    `Bearer resource_metadata="${url}/.well-known/oauth-protected-resource/mcp", scope="read"`,
  );
  const kept = {};
  const redirectUrl = "http://127.0.0.1:1/back";
  const keep = (key) => (value) => void Object.assign(kept, { [key]: value });
  const agent = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    redirectToAuthorization: keep("page"),
  };

  await auth(agent, { serverUrl: `${url}/mcp` });
  const { searchParams: answer } = new URL(
    (await browser("ada").visit(kept.page.href, { until: /\/back\?/ })).next,
  );
  await auth(agent, {
    serverUrl: `${url}/mcp`,
    authorizationCode: answer.get("code"),
    iss: answer.get("iss"),
  });

  const connected = await client("SDK 2 legacy", `${url}/mcp`, { token: kept.tokens.access_token });
  expect(namesOf((await connected.listTools()).tools)).toEqual(["plain__echo"]);
});

test("a JWT is checked, and gives no more than its scopes and its person's groups", async () => {
  const { running, withClaims } = await behindProvider();
  const me = async (claims, key) => (await (await withClaims(claims, key)).api("GET", "/me")).body;
  const local = await member(running, "ada", { role: "admin" });

  for (const claims of [
    { aud: "another" },
    { aud: undefined },
    { iss: "https://other.example" },
    { exp: 1 },
    { exp: undefined },
  ]) {
    expect(await me(claims), JSON.stringify(claims)).toMatchObject({ status: 401 });
  }
  expect(await me({}, generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey)).toMatchObject({
    status: 401,
  });
  expect(await me({ scope: "toolyard:admin" })).toEqual({
    name: expect.stringMatching(/^ada-/),
    scopes: ["call"],
    profiles: [],
  });
  expect(await (await withClaims({})).toolNames()).toEqual([]);
  expect(await me({ groups: ["ops"] })).toMatchObject({ scopes: ["call"] });
  expect(await me({ groups: ["ops"], scope: "toolyard:admin" })).toMatchObject({ scopes: ["call", "admin"] });
  expect(await me({ groups: "eng" })).toMatchObject({ profiles: ["echoes"] });
  expect(await me({ groups: ["ops"], scope: "toolyard:admin", iat: 1 }), "an older token").toMatchObject({
    scopes: ["call"],
  });
  expect((await local.api("GET", "/me")).body.name).toBe("ada");
});

test("a browser signs in at the provider, in the browser that set out", async () => {
  const { url } = await behindProvider();
  const root = browser("root");
  expect((await root.visit(`${url}/sign-in`)).text).toContain(`href="${url}/sign-in/provider`);

  const { next } = await browser("ada").visit(`${url}/sign-in/provider`, { until: /sign-in\/callback\?/ });
  expect((await root.visit(next)).status).toBe(400);
  const { text } = await root.visit(`${url}/sign-in/provider?next=/api/v1/me`);

  expect(JSON.parse(text)).toEqual({ name: "root", scopes: ["call", "approve", "admin"], profiles: [] });
});

test("a browser's cookie is HttpOnly, changes nothing from another page, and dies with its token", async () => {
  const running = await toolyard({ settings: OPEN });
  const { url } = running;
  const ada = await member(running, "ada");
  const hers = browser();
  const put = async (origin) => {
    const headers = { "content-type": "application/json", ...(origin && { origin }) };
    return (await hers.visit(`${url}/api/v1/secrets/KEY`, { method: "PUT", headers, body: '{"value":"x"}' }))
      .status;
  };

  expect((await hers.signIn(url, "wrong")).status).toBe(401);
  expect((await hers.signIn(url, ada.token, "/", { headers: { origin: "http://127.0.0.1:1" } })).status).toBe(
    403,
  );
  const { headers } = await hers.signIn(url, ada.token, "@other.example", { redirect: "manual" });
  expect(headers.get("set-cookie")).toMatch(/HttpOnly; SameSite=Lax/);
  expect(headers.get("location")).toBe(`${url}/sign-in`);

  expect([await put(url), await put("http://127.0.0.1:1"), await put()]).toEqual([204, 403, 403]);
  expect((await hers.visit(`${url}/mcp`, { method: "POST", headers: { origin: url } })).status).toBe(401);
  await running.api("DELETE", `/tokens/${ada.id}`);
  expect(await put(url)).toBe(401);

  await hers.signIn(url, ADMIN_TOKEN);
  const cookie = `toolyard_session=${hers.jar.get("toolyard_session")}`;
  await hers.visit(`${url}/sign-out`, { method: "POST", headers: { origin: url } });
  expect((await fetch(`${url}/api/v1/me`, { headers: { cookie } })).status).toBe(401);
});

test("a JWT gives nothing that outlasts it, and an old one undoes neither a demotion nor a removal", async () => {
  const { running, url, withClaims } = await behindProvider();
  const now = Date.now() / 1000;
  const brief = await withClaims({ exp: now + 3, iat: now - 300 });
  const { ended } = await openListener("modern", `${url}/mcp`, [], { token: brief.token });
  expect((await browser().signIn(url, brief.token)).status).toBe(401);
  await ended;

  const latest = await withClaims({ iat: now - 1 });
  await latest.api("GET", "/me");
  const stale = await withClaims({ iat: now - 100, groups: ["ops"], scope: "toolyard:admin" });
  expect((await stale.api("GET", "/users")).status).toBe(403);

  const hers = browser("ada");
  await hers.visit(`${url}/sign-in/provider`);
  await running.api("DELETE", "/users/ada");
  expect((await latest.api("GET", "/me")).status).toBe(401);
  expect((await (await withClaims({})).api("GET", "/me")).status, "a new one").toBe(200);
  expect((await hers.visit(`${url}/api/v1/me`)).status).toBe(401);
});

test("a change of role or profile from the provider is audited once", async () => {
  const { running, withClaims } = await behindProvider();
  const iat = Math.floor(Date.now() / 1000);
  await (await withClaims({ groups: ["eng"], iat: iat - 1 })).api("GET", "/me");
  const promoted = await withClaims({ groups: ["ops"], iat });

  await Promise.all(Array.from({ length: 4 }, () => promoted.api("GET", "/me")));

  expect((await running.api("GET", "/audit?user=(identity provider)")).body.entries).toMatchObject([
    { action: "user.change", details: { role: "admin", before: { role: "member", profile: "echoes" } } },
    { action: "user.add", details: { profile: "echoes" } },
  ]);
});
