import * as openid from "openid-client";
import { expect, test } from "vitest";
import { withClient } from "../../../../../test/fixtures/auth-server.mjs";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { ADMIN_TOKEN, CLIENT_TOKEN } from "../../../../../test/fixtures/gateway.mjs";
import { browser } from "../../../../../test/support/browser.mjs";
import { consent, submit } from "../../../../../test/support/consent.mjs";
import { knownClient, REDIRECT_URI, registerClient } from "../../../../../test/support/oauth-client.mjs";
import { DEVICE_GRANT } from "./metadata.ts";

const WEB = "https://app.example/callback";

test("the page names the client and where it leads, as text, and cannot be framed", async () => {
  const { alices, editor } = await withClient({
    client_name: "<b>Ed\u202eitor</b>",
    redirect_uris: [WEB, REDIRECT_URI],
  });

  const web = await alices.visit((await editor.start({ redirect_uri: WEB })).url);
  const local = await alices.visit((await editor.start()).url);

  expect(web.text).toContain("<h1>Connect &lt;b&gt;Ed itor&lt;/b&gt;?</h1>");
  expect(web.text).toContain("sent to <b>app.example</b>");
  expect(local.text).toContain("<b>127.0.0.1:4567</b>, a program on this computer");
  expect(web.headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
});

test("a profile in the client's URL is chosen beforehand", async () => {
  const { alices, editor, url } = await withClient({}, { profiles: { default: {}, readers: {} } });

  const { text } = await alices.visit((await editor.start({ resource: `${url}/mcp/profiles/readers` })).url);

  expect(text.match(/value="(\w+)" selected/g)).toEqual(['value="readers" selected']);
});

test.each([
  [{ redirect_uri: "https://elsewhere.example/callback" }, "has not registered"],
  [{ redirect_uri: "http://127.0.0.1:4567/other" }, "has not registered"],
  [{ redirect_uri: `${REDIRECT_URI}?x` }, "has not registered"],
  [{ client_id: "unknown" }, "is not registered here"],
  [{ redirect_uri: WEB, code_challenge_method: "plain" }, "Tell the client, at https://app.example"],
])("the browser is sent nowhere for %j", async (parameters, words) => {
  const { alices, editor } = await withClient({ redirect_uris: [WEB, REDIRECT_URI] });

  const page = await alices.visit((await editor.start(parameters)).url, { redirect: "manual" });

  expect(page).toMatchObject({ status: 400, text: expect.stringContaining(words) });
});

test.each([
  [{ code_challenge: "" }, "invalid_request"],
  [{ code_challenge_method: "plain" }, "invalid_request"],
  [{ response_type: "token" }, "unsupported_response_type"],
  [{ resource: "https://other.example/mcp" }, "invalid_target"],
])(
  "a client on this machine is told what is wrong with %j, with its state and the issuer",
  async (parameters, error) => {
    const { alices, editor } = await withClient();
    const flow = await editor.start(parameters);

    const { headers } = await submit(alices, flow.url, { decision: "allow" }, { redirect: "manual" });

    await expect(flow.finish(headers.get("location"))).rejects.toMatchObject({ error });
  },
);

test("a denial reaches the client, and connects nothing", async () => {
  const { alices, editor, api } = await withClient();
  const flow = await editor.start();

  const { location } = await consent(alices, flow.url, { decision: "deny" });

  await expect(flow.finish(location)).rejects.toMatchObject({ error: "access_denied" });
  expect((await api("GET", "/tokens")).body.tokens.filter(({ client }) => client)).toEqual([]);
});

test("another site cannot post the form, and a form that someone else was shown is refused", async () => {
  const { alices, editor } = await withClient();
  const { url } = await editor.start();

  expect(
    (await submit(alices, url, { decision: "allow" }, { headers: { origin: "http://127.0.0.1:1" } })).status,
  ).toBe(403);
  expect((await consent(alices, url, { person: "admin" })).status).toBe(409);
});

test("only a sign-in with all of a person's rights connects a client", async () => {
  const { url, editor, api, alices } = await withClient({}, { profiles: { default: {}, few: {} } });
  const tokenWith = async (fields) => (await api("POST", "/tokens", fields)).body.token;
  const scopes = ["call", "approve"];
  const statusFor = async (token) => {
    const theirs = browser();
    await theirs.signIn(url, token);
    return (await theirs.visit((await editor.start()).url)).status;
  };

  expect(await statusFor(ADMIN_TOKEN)).toBe(200);
  expect(await statusFor(await tokenWith({ user: "alice", scopes }))).toBe(200);
  expect(await statusFor(CLIENT_TOKEN)).toBe(403);
  expect(await statusFor(await tokenWith({ scopes: ["call", "admin"], profile: "few" }))).toBe(403);
  expect(await statusFor(await tokenWith({ user: "alice" }))).toBe(403);
  expect(await statusFor(await tokenWith({ user: "alice", scopes, profile: "few" }))).toBe(403);
  expect(await statusFor(await tokenWith({ service: "ci", scopes }))).toBe(403);
  // An access token opens no session at all.
  expect(await statusFor((await editor.connect(alices)).access_token)).toBe(401);
});

test("a client that a member connects ends with the token that they signed in with", async () => {
  const pass = stopDate();
  const { url, editor, api, statusWith } = await withClient();
  const theirs = browser();
  await theirs.signIn(
    url,
    (await api("POST", "/tokens", { user: "alice", scopes: ["call", "approve"], expiresIn: 600 })).body.token,
  );
  const tokens = await editor.connect(theirs);

  await pass(599_000);
  const renewed = await editor.refresh(tokens);
  expect(await statusWith(renewed)).toBe(200);
  await pass(1000);

  expect(await statusWith(renewed)).toBe(401);
  await expect(editor.refresh(renewed)).rejects.toMatchObject({ error: "invalid_grant" });
});

test("only the command line gets further scopes: those that its person has, and ticks", async () => {
  const { url, alices, editor } = await withClient({ client_name: "Toolyard's command line" });
  const cli = await knownClient(url, "toolyard-cli");
  const [ticked, scope] = [{ approve: "on", admin: "on" }, "call approve admin"];

  expect((await cli.connect(alices, ticked, { scope })).scope).toBe("call approve");
  expect((await cli.connect(alices, {}, { scope })).scope).toBe("call");
  expect((await editor.connect(alices, ticked, { scope })).scope).toBe("call");
});

test("a device waits until its code is allowed, which is typed in any case and works once", async () => {
  const { url, alices, post, statusWith } = await withClient();
  const device = await registerClient(url, { redirect_uris: undefined, grant_types: [DEVICE_GRANT] });
  const { device_code, user_code, verification_uri } = await openid.initiateDeviceAuthorization(
    device.config,
    {},
  );
  const poll = async () =>
    (
      await post(
        "/oauth/token",
        new URLSearchParams({ grant_type: DEVICE_GRANT, client_id: device.id, device_code }),
      )
    ).body;
  const typed = `${verification_uri}?user_code=${user_code.toLowerCase().replace("-", " ")}`;
  expect(await poll()).toMatchObject({ error: "authorization_pending" });

  const { page } = await consent(alices, typed);

  expect(page.text).toContain(`shows the code <b>${user_code}</b>. The request came from 127.0.0.1.`);
  expect((await alices.visit(typed)).status).toBe(404);
  expect(await statusWith(await poll())).toBe(200);
  expect(await poll()).toMatchObject({ error: "invalid_grant" });
});

test("a device is told of a denial, and of its code's end after ten minutes", async () => {
  const pass = stopDate();
  const { url, alices, post } = await withClient();
  const cli = await knownClient(url, "toolyard-cli");
  const start = () => openid.initiateDeviceAuthorization(cli.config, { scope: "call approve" });
  const poll = async ({ device_code }) =>
    (
      await post(
        "/oauth/token",
        new URLSearchParams({ grant_type: DEVICE_GRANT, client_id: cli.id, device_code }),
      )
    ).body.error;
  const [denied, left] = [await start(), await start()];

  const { page } = await consent(alices, denied.verification_uri_complete, { decision: "deny" });

  expect(page.text).toContain('name="approve"');
  expect(page.text).not.toContain("checked");
  expect(await poll(denied)).toBe("access_denied");
  await pass(599_000);
  expect(await poll(left)).toBe("authorization_pending");
  await pass(1000);
  expect(await poll(left)).toBe("expired_token");
  expect((await alices.visit(left.verification_uri_complete)).status).toBe(404);
});

test("a person can try 60 codes a minute", async () => {
  stopDate();
  const { url, alices } = await withClient();
  const statuses = [];

  for (let count = 0; count < 61; count++)
    statuses.push((await alices.visit(`${url}/device?user_code=BBBB-BBBB`)).status);

  expect(statuses).toEqual([...Array(60).fill(404), 429]);
});

test("a person is offered only the profiles that share a server with theirs", async () => {
  const profiles = {
    default: { allow: ["docs/*"] },
    readers: { allow: ["docs/read_*"] },
    merger: { allow: ["deals/*"] },
  };
  const disabled = { command: "none", disabled: true };
  const { alices, editor } = await withClient({}, { profiles }, { docs: disabled, deals: disabled });

  const { text } = await alices.visit((await editor.start()).url);

  expect(text.match(/(?<=Only the profile )\w+/g)).toEqual(["default", "readers"]);
});
