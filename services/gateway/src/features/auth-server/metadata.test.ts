import { expect, test } from "vitest";
import { inProcessGateway } from "../../../../../test/fixtures/gateway.mjs";

const OIDC = { issuer: "https://id.example", audience: "toolyard", scopes: ["groups"] };

async function serving(settings) {
  const url = await (await inProcessGateway({ settings })).listen();
  const json = async (path, init) => (await fetch(url + path, init)).json();
  const challengeAt = async (path) =>
    (await fetch(url + path, { method: "POST" })).headers.get("www-authenticate");
  return { url, json, challengeAt };
}

test.each(["/mcp", "/mcp/servers/my%20files", "/mcp/profiles/readers"])(
  "a 401 at %s leads to metadata that names it",
  async (route) => {
    const { url, json, challengeAt } = await serving({ auth: { oidc: OIDC } });
    const path = `/.well-known/oauth-protected-resource${route}`;

    expect(await challengeAt(`${route}?discovery=eager`)).toBe(
      `Bearer resource_metadata="${url}${path}", scope="call"`,
    );
    expect(await json(path)).toMatchObject({ resource: url + route, authorization_servers: [url] });
  },
);

test("under a public URL with a path, every endpoint is there", async () => {
  const base = "https://tools.example/yard";
  const { json } = await serving({ serve: { port: 0, public_url: base } });
  const body = new URLSearchParams({ client_id: "toolyard-cli" });

  for (const path of [
    "oauth-authorization-server",
    "oauth-authorization-server/yard",
    "openid-configuration",
  ])
    expect(await json(`/.well-known/${path}`)).toMatchObject({
      issuer: base,
      token_endpoint: `${base}/oauth/token`,
    });
  const headers = { "x-forwarded-host": "elsewhere.example" };
  expect(await json("/oauth/device", { method: "POST", body, headers })).toMatchObject({
    verification_uri: `${base}/device`,
  });
});

test("with authorization_server: provider, clients are sent to the provider, and the gateway registers none", async () => {
  const { url, json } = await serving({ auth: { oidc: OIDC, authorization_server: "provider" } });

  expect(await json("/.well-known/oauth-protected-resource/mcp/servers/files")).toMatchObject({
    resource: `${url}/mcp`,
    authorization_servers: [OIDC.issuer],
    scopes_supported: ["groups"],
  });
  expect(await json("/.well-known/oauth-authorization-server")).toMatchObject({ status: 404 });
  expect(await json("/oauth/register", { method: "POST" })).toMatchObject({ status: 401 });
});

test("metadata documents can be turned off", async () => {
  const { json } = await serving({ auth: { client_metadata_documents: false } });

  expect(await json("/.well-known/oauth-authorization-server")).toMatchObject({
    client_id_metadata_document_supported: false,
  });
});
