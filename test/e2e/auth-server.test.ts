import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { exportJWK, generateKeyPair } from "jose";
import * as openid from "openid-client";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../fixtures/scratch.mjs";
import { browser } from "../support/browser.mjs";
import { loopbackCertificate } from "../support/certificate.mjs";
import { consent } from "../support/consent.mjs";
import { knownClient, REDIRECT_URI, registerClient } from "../support/oauth-client.mjs";
import { fixture, HAS_REDIS, home, openWire, textOf, toolyard, until } from "./harness.ts";
import { behindProvider } from "./provider-harness.ts";
import { apiWithToken, invited } from "./team-harness.ts";

const SERVERS = { plain: fixture("plain") };
const SETTINGS = { profiles: { default: {}, echoes: { allow: ["plain/echo"] } } };

test("an invited colleague connects a client with the URL alone, and revoking it ends its stream", async () => {
  const running = await toolyard({ servers: SERVERS, settings: SETTINGS });
  const challenge = (await fetch(`${running.url}/mcp`, { method: "POST" })).headers.get("www-authenticate");
  const resource = await (await fetch(/resource_metadata="(.*?)"/.exec(challenge)[1])).json();
  const editor = await registerClient(resource.authorization_servers[0]);
  const alices = await invited(running, "alice");

  const tokens = await editor.connect(alices, { profile: "echoes" }, { scope: "call approve admin" });

  const alice = apiWithToken(running, tokens.access_token);
  expect((await alice.api("GET", "/me")).body).toEqual({
    name: "alice",
    scopes: ["call"],
    profiles: ["default", "echoes"],
  });
  const wire = await openWire("legacy", `${running.url}/mcp`, { token: tokens.access_token });
  expect((await wire.tools()).map(({ name }) => name)).toEqual(["plain__echo"]);
  expect(textOf(await wire.call("plain__echo", { a: 1 }))).toBe('{"a":1}');
  await expect
    .poll(async () => (await running.api("GET", "/audit?action=tools/call")).body.entries)
    .toMatchObject([{ user: "alice", tokenLabel: "Editor" }]);
  const listed = JSON.parse((await alices.visit(`${running.url}/api/v1/tokens`)).text).tokens.at(-1);
  expect(listed).toMatchObject({
    label: "Editor",
    client: editor.id,
    profile: "echoes",
    lastUsedAt: expect.any(String),
  });

  const stream = await fetch(`${running.url}/mcp`, { headers: wire.headers });
  const headers = { origin: running.url };
  await alices.visit(`${running.url}/api/v1/tokens/${listed.id}`, { method: "DELETE", headers });

  expect((await alice.api("GET", "/me")).body).toMatchObject({ status: 401, error: "invalid_token" });
  await expect(stream.text()).rejects.toThrow();
  await expect(editor.refresh(tokens)).rejects.toMatchObject({ error: "invalid_grant" });
  expect(running.log()).not.toContain(tokens.refresh_token);
});

test.each(["legacy", "modern"])(
  "a refresh keeps a %s conversation's state and its running call",
  async (era) => {
    const running = await toolyard({ servers: SERVERS, settings: SETTINGS });
    const editor = await registerClient(running.url);
    const first = await editor.connect(await invited(running, "alice"));
    const wire = await openWire(era, `${running.url}/mcp`, { token: first.access_token });
    await wire.call("plain__set", { value: "kept" });
    const at = scratch();
    const [started, gate] = [at("started"), at("gate")];
    const waiting = wire.call("plain__wait", { started, gate });
    await until(() => existsSync(started));

    const windows = await Promise.all([editor.refresh(first), editor.refresh(first)]);

    for (const tokens of windows) {
      wire.headers.authorization = `Bearer ${(await editor.refresh(tokens)).access_token}`;
      expect(textOf(await wire.call("plain__get"))).toBe("kept");
    }
    writeFileSync(gate, "");
    expect(textOf(await waiting)).toBe("done");
  },
);

test.runIf(HAS_REDIS)(
  "every step of both flows is served by another replica than the step before",
  async () => {
    const running = await toolyard({
      mode: "redis",
      servers: SERVERS,
      settings: SETTINGS,
      cluster: { gateways: 3, workers: 1 },
    });
    const alices = await invited(running, "alice");

    // The balancer takes the gateways in turn, request by request.
    const editor = await registerClient(running.url, {
      grant_types: ["authorization_code", "urn:ietf:params:oauth:grant-type:device_code"],
    });
    const byCode = await editor.refresh(await editor.connect(alices));
    const device = await openid.initiateDeviceAuthorization(editor.config, {});
    await consent(alices, device.verification_uri_complete);
    const byDevice = await openid.pollDeviceAuthorizationGrant(editor.config, { ...device, interval: 0.01 });

    for (const { access_token } of [byCode, byDevice]) {
      const callAt = (gateway) => apiWithToken(gateway, access_token).call("plain__echo");
      expect((await Promise.all(running.gateways.map(callAt))).map(textOf)).toEqual(["{}", "{}", "{}"]);
      await editor.revoke(access_token);
      expect((await Promise.all(running.gateways.map(callAt))).map(({ status }) => status)).toEqual([
        401, 401, 401,
      ]);
    }
  },
);

test("a colleague who is new to the gateway signs in at the team's provider, and comes back to the consent page", async () => {
  const { running, url } = await behindProvider();
  const flow = await (await registerClient(url)).start();
  const adas = browser("ada");

  const signInPage = await adas.visit(flow.url);
  const link = /href="([^"]+)">Sign in with your team/.exec(signInPage.text)[1].replaceAll("&amp;", "&");
  const back = await adas.visit(link);
  const { location } = await consent(adas, back.url);

  expect(location.startsWith(REDIRECT_URI)).toBe(true);
  expect(await apiWithToken(running, (await flow.finish(location)).access_token).toolNames()).toEqual([
    "plain__echo",
  ]);
});

test("a connected client outlasts a restart", async () => {
  const user = home({ servers: SERVERS, settings: SETTINGS });
  const first = await toolyard({ home: user });
  const editor = await registerClient(first.url, { token_endpoint_auth_method: "client_secret_post" });
  const tokens = await editor.connect(await invited(first, "alice"));
  await first.stop();

  const second = await toolyard({ home: user });

  expect(textOf(await apiWithToken(second, tokens.access_token).call("plain__echo"))).toBe("{}");
  const { client_id, client_secret } = editor.config.clientMetadata();
  const body = new URLSearchParams({
    grant_type: "refresh_token",
    refresh_token: tokens.refresh_token,
    client_id,
    client_secret,
  });
  expect((await fetch(`${second.url}/oauth/token`, { method: "POST", body })).status).toBe(200);
});

test("a client that is known by a metadata document signs in, with its own keys, and a false document does not", async () => {
  const { file, ...tls } = loopbackCertificate(home().dir);
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const documents = { "/keys": { keys: [await exportJWK(publicKey)] } };
  const host = createServer(tls, ({ url }, response) =>
    url === "/moved"
      ? response.writeHead(302, { location: "/app" }).end()
      : response.end(JSON.stringify(documents[url])),
  );
  await once(host.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => host.close());
  const origin = `https://127.0.0.1:${host.address().port}`;
  // This has the fields of ChatGPT's document.
  documents["/app"] = {
    client_id: `${origin}/app`,
    client_name: "Hosted app",
    redirect_uris: ["http://127.0.0.1/callback"],
    grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:jwt-bearer"],
    token_endpoint_auth_method: "private_key_jwt",
    token_endpoint_auth_methods_supported: ["none", "private_key_jwt"],
    jwks_uri: `${origin}/keys`,
  };
  documents["/copy"] = documents["/app"];
  const running = await toolyard({
    servers: SERVERS,
    settings: SETTINGS,
    env: { NODE_EXTRA_CA_CERTS: file },
  });
  const alices = await invited(running, "alice");
  const app = await knownClient(running.url, `${origin}/app`, openid.PrivateKeyJwt(privateKey));

  expect((await alices.visit((await app.start()).url)).text).toContain(
    `published by <b>${new URL(origin).host}</b>`,
  );
  const tokens = await app.refresh(await app.connect(alices));

  expect(textOf(await apiWithToken(running, tokens.access_token).call("plain__echo"))).toBe("{}");
  for (const [path, reason] of [
    ["/copy", "does not match"],
    ["/moved", "status 302"],
  ])
    expect((await alices.visit((await app.start({ client_id: origin + path })).url)).text).toContain(reason);
});
