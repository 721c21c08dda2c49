import * as openid from "openid-client";
import { expect, test } from "vitest";
import { withClient } from "../../../../../test/fixtures/auth-server.mjs";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { consent } from "../../../../../test/support/consent.mjs";
import { knownClient, registerClient } from "../../../../../test/support/oauth-client.mjs";

const DAY = 86_400_000;
const REFUSED = { error: "invalid_grant" };

test("a code needs its verifier, its client and this gateway as the resource, and lasts a minute", async () => {
  const pass = stopDate();
  const { url, alices, editor, post } = await withClient();
  const other = await registerClient(url);
  async function begin() {
    const flow = await editor.start();
    const { location } = await consent(alices, flow.url);
    return {
      code: new URL(location).searchParams.get("code"),
      finish: (...more) => flow.finish(location, ...more),
    };
  }
  const [first, second, third] = [await begin(), await begin(), await begin()];
  const redeem = async (client_id) =>
    (
      await post(
        "/oauth/token",
        new URLSearchParams({ grant_type: "authorization_code", code: first.code, client_id }),
      )
    ).body;

  await expect(first.finish({ pkceCodeVerifier: openid.randomPKCECodeVerifier() })).rejects.toMatchObject(
    REFUSED,
  );
  expect(await redeem(editor.id)).toMatchObject(REFUSED);
  expect(await redeem(other.id)).toMatchObject(REFUSED);
  await expect(second.finish({}, { resource: "https://other.example/mcp" })).rejects.toMatchObject({
    error: "invalid_target",
  });
  await pass(59_000);
  expect(await first.finish({}, { resource: `${url}/` })).toMatchObject({ scope: "call", expires_in: 3600 });
  await pass(1000);
  await expect(third.finish()).rejects.toMatchObject(REFUSED);
});

test("a code gives tokens at most once, and its second use revokes them", async () => {
  const { alices, editor, statusWith } = await withClient();
  const [raced, reused] = [await editor.start(), await editor.start()];
  const [first, second] = [await consent(alices, raced.url), await consent(alices, reused.url)];

  const outcomes = await Promise.allSettled(Array.from({ length: 8 }, () => raced.finish(first.location)));
  const tokens = await reused.finish(second.location);
  await expect(reused.finish(second.location)).rejects.toMatchObject(REFUSED);

  // A loser's request may revoke the connection before the winner has its tokens.
  expect(outcomes.filter(({ value }) => value).length).toBeLessThan(2);
  expect(await statusWith(tokens)).toBe(401);
});

test("a refresh token can be used again for a minute, and after that its use ends the connection", async () => {
  const pass = stopDate();
  const { alices, editor, statusWith, api } = await withClient();
  const first = await editor.connect(alices);
  const second = await editor.refresh(first);
  expect(second.refresh_token).not.toBe(first.refresh_token);

  await pass(60_000);
  expect(await statusWith(await editor.refresh(first))).toBe(200);
  await pass(1);
  await expect(editor.refresh(first)).rejects.toMatchObject(REFUSED);

  expect(await statusWith(second)).toBe(401);
  await expect(editor.refresh(second)).rejects.toMatchObject(REFUSED);
  expect((await api("GET", "/audit?action=token.revoke")).body.entries).toMatchObject([
    { user: "alice", details: { label: "Editor", reason: "A code or a token was used twice." } },
  ]);
});

test("an access token lasts an hour, and a connection until 90 days after its last token", async () => {
  const pass = stopDate();
  const { alices, editor, statusWith } = await withClient();
  let tokens = await editor.connect(alices);

  await pass(3_599_000);
  expect(await statusWith(tokens)).toBe(200);
  await pass(1000);
  expect(await statusWith(tokens)).toBe(401);
  for (let round = 0; round < 6; round++) {
    await pass(89 * DAY);
    tokens = await editor.refresh(tokens, { scope: "call offline_access" });
    expect(await statusWith(tokens)).toBe(200);
  }
  await pass(90 * DAY);
  await expect(editor.refresh(tokens)).rejects.toMatchObject(REFUSED);
});

test("a refresh gains no scope, and a refresh token is no access token", async () => {
  const { alices, editor, statusWith } = await withClient();
  const tokens = await editor.connect(alices);

  await expect(editor.refresh(tokens, { scope: "call admin" })).rejects.toMatchObject({
    error: "invalid_scope",
  });
  expect(await statusWith({ access_token: tokens.refresh_token })).toBe(401);
});

test("an access token for fewer scopes has only those", async () => {
  const { url, alices, api } = await withClient();
  const cli = await knownClient(url, "toolyard-cli");
  const tokens = await cli.connect(alices, { approve: "on" }, { scope: "call approve" });

  const { access_token } = await cli.refresh(tokens, { scope: "call" });

  expect((await api("GET", "/me", undefined, access_token)).body.scopes).toEqual(["call"]);
});

test("a client revokes only its own tokens", async () => {
  const { url, alices, editor, statusWith } = await withClient();
  const tokens = await editor.connect(alices);

  await (await registerClient(url)).revoke(tokens.refresh_token);
  expect(await statusWith(tokens)).toBe(200);
  await editor.revoke(tokens.refresh_token);

  expect(await statusWith(tokens)).toBe(401);
});

test("a disabled user's client gets nothing, and works again once they are enabled", async () => {
  const { alices, editor, statusWith, api } = await withClient();
  const tokens = await editor.connect(alices);

  await api("POST", "/users/alice/disable");
  expect(await statusWith(tokens)).toBe(401);
  await expect(editor.refresh(tokens)).rejects.toMatchObject(REFUSED);
  await api("POST", "/users/alice/enable");

  expect(await statusWith(await editor.refresh(tokens))).toBe(200);
});

test("a client gets 240 tokens a day, which keeps neither its person's others out nor a theft hidden", async () => {
  const pass = stopDate();
  const { alices, editor, statusWith } = await withClient();
  const [first, other] = [await editor.connect(alices), await editor.connect(alices)];
  let tokens = first;
  for (let count = 1; count < 240; count++) tokens = await editor.refresh(tokens);

  await expect(editor.refresh(tokens)).rejects.toMatchObject({
    status: 429,
    error: "temporarily_unavailable",
  });

  expect(await statusWith(await editor.refresh(other))).toBe(200);
  await pass(61_000);
  await expect(editor.refresh(first)).rejects.toMatchObject(REFUSED);
  expect(await statusWith(tokens)).toBe(401);
});

test("refreshes count against their person's storage, and one that is refused uses nothing up", async () => {
  const pass = stopDate();
  const { alices, editor, store } = await withClient({}, { storage_quota: 1 });
  const tokens = await editor.connect(alices);
  const nearlyFull = JSON.stringify({ [Date.now() + DAY]: 256 * 1024 - 511 });
  for await (const batch of store.scan("stored:sign-ins:"))
    for (const { key } of batch) await store.set(key, nearlyFull);

  await expect(editor.refresh(tokens)).rejects.toMatchObject({ status: 429 });

  await pass(DAY);
  expect(await editor.refresh(tokens)).toMatchObject({ scope: "call" });
});

test("a theft is noticed when the owner comes back after 80 days", async () => {
  const pass = stopDate();
  const { alices, editor, statusWith } = await withClient();
  const owners = await editor.connect(alices);
  const stolen = await editor.refresh(owners);
  await pass(80 * DAY);
  const thiefs = await editor.refresh(stolen);

  await expect(editor.refresh(owners)).rejects.toMatchObject(REFUSED);

  expect(await statusWith(thiefs)).toBe(401);
});

test("revoking a sign-in revokes its person's tokens that were made through it, and signing out does not", async () => {
  const { url, alices, api, statusWith } = await withClient();
  const cli = await knownClient(url, "toolyard-cli");
  const signIn = () => cli.connect(alices, { approve: "on" }, { scope: "call approve" });
  const makeWith = async ({ access_token }) => ({
    access_token: (await api("POST", "/tokens", { scopes: ["call", "approve"] }, access_token)).body.token,
  });
  const [stolen, own] = [await signIn(), await signIn()];
  const child = await makeWith(stolen);
  const made = [child, await makeWith(child), await makeWith(own)];

  await api("DELETE", `/tokens/${(await api("GET", "/tokens")).body.tokens.find(({ client }) => client).id}`);
  await cli.revoke(own.refresh_token);

  expect(await Promise.all(made.map(statusWith))).toEqual([401, 401, 200]);
});

test("the store holds no code, token or client secret", async () => {
  const { alices, editor, store } = await withClient({ token_endpoint_auth_method: "client_secret_basic" });
  const flow = await editor.start();
  const { location } = await consent(alices, flow.url);
  const { access_token, refresh_token } = await flow.finish(location);

  let stored = "";
  for (const scan of [store.scan(), store.scanRecords()])
    for await (const batch of scan) stored += JSON.stringify(batch);

  expect(stored).toContain("RefreshToken");
  const secrets = [
    access_token,
    refresh_token,
    new URL(location).searchParams.get("code"),
    editor.config.clientMetadata().client_secret,
  ];
  for (const secret of secrets) expect(stored).not.toContain(secret);
});
