import { text } from "node:stream/consumers";
import { parseServer } from "@toolyard/config";
import { expect, test } from "vitest";
import { listen } from "../../../test/fixtures/loopback.mjs";
import { requestTokens, revoke } from "./issuer-requests.ts";
import { ProtectedResource } from "./protected-resource.ts";

/** A grant whose issuer answers every request with `reply`, and records what it is sent. */
async function grantAt(reply, client = {}) {
  const sent = [];
  const { url } = await listen(async (request, response) => {
    sent.push({ ...request.headers, form: Object.fromEntries(new URLSearchParams(await text(request))) });
    response.end(JSON.stringify(reply));
  });
  const server = new ProtectedResource(parseServer("s", { url }).config, { env: {} });
  const grant = {
    issuer: { issuer: url, token_endpoint: url, revocation_endpoint: url },
    isPublic: false,
    client: { client_id: "my-app.id", ...client },
    tokens: { access: "access-token", refresh: "refresh-token" },
  };
  const refresh = () => requestTokens(server, grant, "refresh_token", { refresh_token: "refresh-token" });
  return { sent, refresh, revoke: () => revoke(server, grant) };
}

test("a token reply that strays from the specification is read", async () => {
  const { refresh } = await grantAt({
    access_token: "new",
    refresh_token: null,
    expires_in: "60",
    scope: "a,b",
  });
  expect(await refresh()).toMatchObject({
    tokens: { access: "new", refresh: "refresh-token", expiresAt: expect.any(Number) },
    scopes: ["a", "b"],
  });
});

test("an error with the status 200 is an error, and its secrets are masked", async () => {
  const reply = { error: "invalid_grant", error_description: "refresh-token, my_secret" };
  const { refresh } = await grantAt(reply, { client_secret: "my_secret" });
  await expect(refresh()).rejects.toMatchObject({
    code: "invalid_grant",
    message: expect.stringContaining("********, ********"),
  });
});

test.each([
  ["client_secret_basic", `Basic ${btoa("my-app.id:my_secret")}`, {}],
  ["client_secret_post", undefined, { client_id: "my-app.id", client_secret: "my_secret" }],
  ["none", undefined, { client_id: "my-app.id" }],
])("a client authenticates with %s", async (method, authorization, credentials) => {
  const client = { client_secret: "my_secret", token_endpoint_auth_method: method };
  const { sent, refresh } = await grantAt({ access_token: "new" }, client);
  await refresh();
  expect(sent[0].authorization).toBe(authorization);
  expect(sent[0].form).toEqual({
    grant_type: "refresh_token",
    refresh_token: "refresh-token",
    ...credentials,
  });
});

test("the refresh token is revoked, and then the access token", async () => {
  const { sent, revoke } = await grantAt({});
  expect(await revoke()).toBe(true);
  const headers = { accept: "application/json", "user-agent": "toolyard" };
  expect(sent).toMatchObject([
    { ...headers, form: { token: "refresh-token", token_type_hint: "refresh_token" } },
    { ...headers, form: { token: "access-token", token_type_hint: "access_token" } },
  ]);
});
