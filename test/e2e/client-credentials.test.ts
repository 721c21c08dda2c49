import { expect, test } from "vitest";
import { serveGuarded } from "../fixtures/guarded.mjs";
import { serveIssuer } from "../fixtures/issuer.mjs";
import { serveRestApi } from "../fixtures/rest-api.mjs";
import { toolyard } from "./harness.ts";
import { member, OPEN } from "./team-harness.ts";

const SECRET = "the-secret-of-the-client";
const oauth = {
  grant: "client_credentials",
  client_id: "yard",
  client_secret_env: "CLIENT_SECRET",
  scopes: ["read"],
};

function issuerFor(method) {
  const client = { client_id: "yard", client_secret: SECRET, token_endpoint_auth_method: method };
  return serveIssuer({
    clients: [{ ...client, grant_types: ["client_credentials"], response_types: [], redirect_uris: [] }],
  });
}

test("an API gets one token for everyone, which members never see, and another when that is refused", async () => {
  const [issuer, api] = [await issuerFor("client_secret_post"), await serveRestApi()];
  const tokenOf = ({ headers }) =>
    issuer.provider.ClientCredentials.find(headers.authorization?.slice("Bearer ".length));
  api.allows = tokenOf;
  const own = { ...oauth, token_url: `${issuer.url}/token`, client_auth: "post" };
  const servers = {
    a: { openapi: api.openapi, oauth: own },
    wrong: { openapi: api.openapi, oauth: { ...own, client_secret_env: "WRONG" } },
  };
  const env = { CLIENT_SECRET: SECRET, WRONG: "a-wrong-secret" };
  const running = await toolyard({ servers, settings: OPEN, env, cluster: { gateways: 1 } });
  const ada = await member(running, "ada");
  const callTen = async () =>
    (await Promise.all(Array.from({ length: 10 }, () => ada.call("a__echo")))).map(
      (one) => one.structuredContent?.authorization,
    );

  expect(await callTen()).toEqual(Array(10).fill("Bearer ********"));
  expect(issuer.issued).toMatchObject([{ scope: "read" }]);
  await (await tokenOf(api.calls[0])).destroy();
  expect(await callTen()).toEqual(Array(10).fill("Bearer ********"));
  expect(issuer.issued).toHaveLength(2);
  expect(await running.server("wrong")).toMatchObject({
    state: "down",
    error: expect.stringContaining("invalid_client"),
  });
});

test("a remote MCP server gets a token that is for it, from the issuer that its entry names", async () => {
  const issuer = await issuerFor("client_secret_basic");
  const server = await serveGuarded({
    ...issuer,
    provider: { AccessToken: issuer.provider.ClientCredentials },
  });
  const servers = {
    docs: { url: server.url, query: { tenant: "a b" }, oauth: { ...oauth, issuer: issuer.url } },
  };

  const running = await toolyard({ servers, env: { CLIENT_SECRET: SECRET } });
  await running.call("docs__whoami");

  expect(server.ran).toEqual(["whoami"]);
  expect(server.requests[0].url).toBe("/mcp?tenant=a+b");
  expect((await issuer.provider.ClientCredentials.find(issuer.issued[0].access_token)).aud).toBe(server.url);
});
