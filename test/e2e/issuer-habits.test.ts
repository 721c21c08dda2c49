import { expect, test } from "vitest";
import { serveRawIssuer, signIn } from "../fixtures/raw-issuer.mjs";
import { textOf, toolyard } from "./harness.ts";

const FIFTY = ["admin", "files.read", "files.write", ...Array.from({ length: 47 }, (_, n) => `scope${n}`)];
const OPENID = { scopes_supported: ["openid", "offline_access"] };

/** A gateway with a server for each of these issuers. `oauth` goes into the server's entry. */
async function gatewayFor(cases, env = {}) {
  const [issuers, servers] = [{}, {}];
  for (const [name, { oauth, ...options }] of Object.entries(cases)) {
    issuers[name] = await serveRawIssuer(options);
    servers[name] = { url: issuers[name].url, oauth };
  }
  const running = await toolyard({ servers, env, cluster: { gateways: 1 } });
  const asked = {};
  for (const name of Object.keys(cases)) asked[name] = await signIn(running, name);
  return { ...running, issuers, asked };
}

test("a sign-in asks for the challenge's scopes, else the resource's, and the issuer's only when told to", async () => {
  const [metadata, challenge] = [{ scopes_supported: FIFTY }, 'scope="files.read"'];
  const resource = { scopes_supported: ["files.read", "files.write"] };
  const { asked, issuers } = await gatewayFor({
    challenged: { metadata, resource, challenge },
    listed: { metadata, resource },
    silent: { metadata: { scopes_supported: [...FIFTY, "offline_access"] } },
    offline: { metadata: { scopes_supported: [...FIFTY, "offline_access"] }, challenge },
    all: { metadata, challenge, oauth: { scopes: "all" } },
    named: { metadata, challenge, oauth: { scopes: ["all"] } },
  });

  expect(Object.values(asked).map(({ scope }) => scope)).toEqual([
    "files.read",
    "files.read files.write",
    undefined,
    "files.read offline_access",
    FIFTY.join(" "),
    "all",
  ]);
  expect(issuers.challenged.registered).toMatchObject([{ scope: "files.read" }]);
});

test("each issuer gets the parameters that it needs for a refresh token, and an entry can change them", async () => {
  const challenge = 'scope="read"';
  const google = { challenge, authorizePath: "/o/oauth2/v2/auth" };
  const { asked, api } = await gatewayFor({
    entra: { challenge, metadata: OPENID, authorizePath: "/tenant/oauth2/v2.0/authorize" },
    openid: { challenge, metadata: OPENID },
    oauth: { challenge, metadata: { scopes_supported: ["offline_access"] } },
    google,
    own: { ...google, oauth: { authorization_params: { prompt: "", hd: "a&b=c" } } },
  });

  expect(Object.values(asked).map(({ prompt, access_type, hd }) => [prompt, access_type, hd])).toEqual([
    [undefined, undefined, undefined],
    ["consent", undefined, undefined],
    [undefined, undefined, undefined],
    ["consent", "offline", undefined],
    [undefined, "offline", "a&b=c"],
  ]);
  expect(asked.entra.scope).toBe("read offline_access");
  const definition = { url: "https://a.example/mcp", oauth: { authorization_params: { redirect_uri: "x" } } };
  expect((await api("POST", "/servers", { name: "bad", definition })).body.detail).toContain("must not set");
});

test("a refresh token that is dead leads to a new sign-in, and a lost registration to a new one", async () => {
  const refusals = {
    github: [200, { error: "bad_refresh_token" }],
    slack: [200, { ok: false, error: "invalid_refresh_token" }],
    atlassian: [403, { error: "unauthorized_client", error_description: "refresh_token is invalid" }],
    forgotten: [401, { error: "invalid_client" }],
  };
  const running = await gatewayFor(Object.fromEntries(Object.keys(refusals).map((name) => [name, {}])));

  for (const [name, refusal] of Object.entries(refusals)) {
    const issuer = Object.assign(running.issuers[name], { onRefresh: () => refusal });
    issuer.expire();
    for (const _ of [1, 2, 3])
      expect(await running.call(`${name}__echo`), name).toMatchObject({
        code: "sign_in_needed",
        signInUrl: expect.any(String),
      });
    expect(issuer.refreshes).toBe(1);

    const isRenewed = refusal[1].error.endsWith("_client");
    expect((await signIn(running, name)).client_id).toBe(isRenewed ? "client-2" : "client-1");
    expect(textOf(await running.call(`${name}__echo`))).toBe("{}");
  }
});

test("a configured client that is refused offers a sign-in, but keeps the grant for when it is put right", async () => {
  const oauth = { client_id: "ours", client_secret_env: "SECRET" };
  const { call, issuers } = await gatewayFor({ docs: { oauth } }, { SECRET: "mistyped" });
  issuers.docs.onRefresh = () => [401, { error: "invalid_client" }];
  issuers.docs.expire();

  expect(await call("docs__echo")).toMatchObject({
    code: "sign_in_needed",
    detail: expect.stringContaining("check its client_id and secret"),
  });
  issuers.docs.onRefresh = () => undefined;
  await expect.poll(async () => (await call("docs__echo")).content).toBeDefined();
});

test("an issuer that is down is not asked again at each call, and its Retry-After is obeyed", async () => {
  const { call, issuers } = await gatewayFor({ down: {}, busy: {} });
  issuers.down.onRefresh = () => [503, {}];
  issuers.busy.onRefresh = () => [429, { error: "too_many_requests" }, { "retry-after": "600" }];

  for (const [name, issuer] of Object.entries(issuers)) {
    issuer.expire();
    for (let calls = 0; calls < 30; calls++) expect((await call(`${name}__echo`)).code).toBe("unavailable");
  }

  expect([issuers.down.refreshes < 10, issuers.busy.refreshes]).toEqual([true, 1]);
  issuers.down.onRefresh = () => undefined;
  await expect.poll(async () => (await call("down__echo")).content).toBeDefined();
});
