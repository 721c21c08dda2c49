import { serveIssuer } from "../fixtures/issuer.mjs";
import { freePort } from "../support/redis.mjs";
import { fixture, toolyard } from "./harness.ts";
import { apiWithToken } from "./team-harness.ts";

const GROUPS = [{ group: "eng", profile: "echoes" }, { group: "ops", role: "admin" }, { group: "*" }];

/** The issuer must know the gateway's URL before the gateway starts, so this one has a port of our choosing. */
export async function behindProvider(auth = {}) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const clients = [
    { client_id: "console", client_secret: "its secret", redirect_uris: [`${url}/sign-in/callback`] },
  ];
  const issuer = await serveIssuer({ clients, format: "jwt", groups: { ada: ["eng"], root: ["ops"] } });
  const oidc = {
    issuer: issuer.url,
    scopes: ["read"],
    client_id: "console",
    client_secret_env: "OIDC_SECRET",
    groups: GROUPS,
  };
  const running = await toolyard({
    servers: { plain: fixture("plain") },
    settings: { auth: { oidc, ...auth }, profiles: { echoes: { allow: ["plain/echo"] } } },
    env: { OIDC_SECRET: "its secret" },
    args: ["--port", String(port), "--public-url", url],
    cluster: { gateways: 1, workers: 1 },
  });
  const withClaims = async (claims, key) =>
    apiWithToken(running, await issuer.sign({ aud: `${url}/mcp`, sub: "ada", groups: [], ...claims }, key));
  return { issuer, running, url, withClaims };
}
