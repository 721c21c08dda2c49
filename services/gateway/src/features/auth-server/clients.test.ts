import { Failure } from "@toolyard/base";
import { exportJWK, generateKeyPair } from "jose";
import * as openid from "openid-client";
import { expect, test } from "vitest";
import { withClient } from "../../../../../test/fixtures/auth-server.mjs";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { inProcessGateway } from "../../../../../test/fixtures/gateway.mjs";
import { listen } from "../../../../../test/fixtures/loopback.mjs";
import { knownClient, REDIRECT_URI, registerClient } from "../../../../../test/support/oauth-client.mjs";
import { countRequest } from "./anonymous-limits.ts";
import { fetchForClient, orLastKnownCopy } from "./metadata-documents.ts";
import { createRegistrations } from "./registrations.ts";

const DAY = 86_400_000;
const PLAIN = { redirect_uris: [REDIRECT_URI], token_endpoint_auth_method: "none" };

test.each([
  [
    "an app's own scheme beside HTTPS",
    { redirect_uris: ["cursor://anysphere.cursor-mcp/oauth/callback", "https://app.example/cb"] },
  ],
  [
    "an empty scope, and null for what it lacks",
    { scope: "", logo_uri: null, client_uri: "", client_name: null },
  ],
  [
    "scopes and grants that the gateway lacks",
    { scope: "openid mcp:tools", grant_types: ["authorization_code", "client_credentials"] },
  ],
  [
    "loopback as a web client",
    { application_type: "web", redirect_uris: ["http://localhost:6274/oauth/callback"] },
  ],
])("a client can register with %s", async (_what, metadata) => {
  const { register } = await withClient();

  expect(await register({ ...PLAIN, ...metadata })).toMatchObject({
    status: 201,
    body: { grant_types: ["authorization_code", "refresh_token"] },
  });
});

test.each([
  [["http://app.example/callback"]],
  [["javascript:alert(1)"]],
  [["data:text/html,x"]],
  [["microsoft-edge:https://app.example/callback"]],
  [["ftp://app.example/callback"]],
  [["https://app.example/callback#part"]],
  [[]],
  ["https://app.example/callback"],
  [[`https://app.example/${"x".repeat(4096)}`]],
])("the redirect URIs %j are refused", async (redirect_uris) => {
  const { register } = await withClient();

  const { status, body } = await register({ ...PLAIN, application_type: "web", redirect_uris });

  expect([status, body.error]).toEqual([
    400,
    expect.stringMatching(/^invalid_(redirect_uri|client_metadata)$/),
  ]);
});

test("a registration chooses no id, and makes the gateway fetch nothing", async () => {
  const { register } = await withClient();
  const { url, requests } = await listen((_request, response) => response.end("[]"));

  const { body } = await register({
    ...PLAIN,
    client_id: "toolyard-cli",
    sector_identifier_uri: url,
    logo_uri: url,
  });

  expect(body.client_id).toMatch(/^[\w-]{43}$/);
  expect(JSON.stringify(body)).not.toContain(url);
  expect(requests).toEqual([]);
});

test("a loopback redirect works on any port", async () => {
  const { alices, editor, statusWith } = await withClient({ redirect_uris: ["http://localhost/callback"] });

  expect(
    await statusWith(await editor.connect(alices, {}, { redirect_uri: "http://localhost:51234/callback" })),
  ).toBe(200);
});

test("an address can register 60 clients a minute, whatever it says that it forwards for", async () => {
  const pass = stopDate();
  const { register } = await withClient();
  const statuses = [];

  for (let count = 1; count < 61; count++)
    statuses.push((await register(PLAIN, { "x-forwarded-for": `10.0.0.${count}` })).status);

  expect(statuses).toEqual([...Array(59).fill(201), 429]);
  await pass(60_000);
  expect((await register(PLAIN)).status).toBe(201);
});

test("a registration that nobody has consented to lasts a day", async () => {
  const pass = stopDate();
  const { url, alices, editor } = await withClient();
  const unused = await registerClient(url);
  await editor.connect(alices);
  const statusOf = async (client) => (await alices.visit((await client.start()).url)).status;

  await pass(DAY - 1);
  expect(await statusOf(unused)).toBe(200);
  await pass(1);

  expect([await statusOf(unused), await statusOf(editor)]).toEqual([400, 200]);
});

test("past 2,000 unused registrations the oldest go, and no used one does", async () => {
  const pass = stopDate();
  const { store, sealer } = await inProcessGateway();
  const registrations = createRegistrations(store, sealer);
  await registrations.keep("used", {});
  await registrations.add("oldest", {});
  await pass(1);

  for (let count = 1; count < 2000; count++) await registrations.add(`${count}`, {});
  expect(await registrations.find("oldest")).toBeDefined();
  await registrations.add("newest", {});

  const found = await Promise.all(["used", "oldest", "newest"].map(registrations.find));
  expect(found.map(Boolean)).toEqual([true, false, true]);
});

test("a client with a key of its own must sign its requests", async () => {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const jwks = { keys: [await exportJWK(publicKey)] };
  const { url, alices, editor } = await withClient({ token_endpoint_auth_method: "private_key_jwt", jwks });
  const signing = await knownClient(url, editor.id, openid.PrivateKeyJwt(privateKey));
  const forging = await knownClient(
    url,
    editor.id,
    openid.PrivateKeyJwt((await generateKeyPair("ES256")).privateKey),
  );

  const tokens = await signing.connect(alices);

  await expect(forging.refresh(tokens)).rejects.toMatchObject({ status: 401 });
  await expect((await knownClient(url, editor.id)).refresh(tokens)).rejects.toMatchObject({ status: 401 });
  expect(await signing.refresh(tokens)).toMatchObject({ scope: "call" });
});

test("a gateway that others can reach fetches no document from its own machine", async () => {
  const { server, port } = await listen(() => {});
  let connections = 0;
  server.on("connection", () => connections++);

  for (const host of ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "0x7f.1"])
    await expect(fetchForClient(new URL(`https://${host}:${port}/client.json`), false)).rejects.toMatchObject(
      { kind: "forbidden" },
    );

  expect(connections).toBe(0);
});

test("a document that is out of reach is replaced by the last known copy, and one that is gone is not", async () => {
  const { store, sealer } = await inProcessGateway();
  const registrations = createRegistrations(store, sealer);
  const [id, claudeCode] = [
    "https://app.example/client.json",
    "https://claude.ai/oauth/claude-code-client-metadata",
  ];
  await registrations.keep(id, { client_name: "Kept" });
  const answering = async (status) => new Response("{}", { status });
  const failing = (kind) => Promise.reject(new Failure(kind, "no"));
  const nameFor = async (fetching, client = id) =>
    (await (await orLastKnownCopy(fetching, client, registrations)).json()).client_name;

  expect(await nameFor(failing("unavailable"))).toBe("Kept");
  expect(await nameFor(answering(503))).toBe("Kept");
  expect(await nameFor(failing("unavailable"), claudeCode)).toBe("Claude Code");
  await expect(nameFor(failing("forbidden"))).rejects.toThrow("no");
  await registrations.update(id, { client_name: "Renamed" });
  expect(await nameFor(failing("rate_limited"))).toBe("Renamed");
  expect(await nameFor(answering(404))).toBeUndefined();
  await expect(nameFor(failing("unavailable"))).rejects.toThrow("no");
  await expect(nameFor(failing("unavailable"), "https://other.example/client.json")).rejects.toThrow("no");
});

test.each([
  [{}, 58],
  [{ serve: { port: 0, allowed_hosts: ["tools.example"] } }, 0],
])(
  "with %j, requests from one address make the gateway fetch keys on its machine %d times",
  async (settings, count) => {
    stopDate();
    const { url } = await withClient({}, settings);
    const keys = await listen((_request, response) => response.writeHead(500).end());
    const { id } = await registerClient(url, {
      token_endpoint_auth_method: "private_key_jwt",
      jwks_uri: keys.url,
    });
    const forging = await knownClient(
      url,
      id,
      openid.PrivateKeyJwt((await generateKeyPair("ES256")).privateKey),
    );

    for (let tries = 0; tries < 70; tries++) await forging.refresh({ refresh_token: "none" }).catch(() => {});

    expect(keys.requests).toHaveLength(count);
  },
);

test("the addresses of one IPv6 network share a limit", async () => {
  stopDate();
  const { store } = await inProcessGateway();
  for (let host = 0; host < 60; host++) await countRequest(store, `2001:db8:0:1::${host}`);

  await expect(countRequest(store, "2001:db8:0:1:ffff::1")).rejects.toMatchObject({ kind: "rate_limited" });
  await expect(countRequest(store, "2001:db8:0:2::1")).resolves.toBeUndefined();
});
