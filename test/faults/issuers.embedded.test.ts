import { expect, test } from "vitest";
import { refusal } from "../e2e/cli-harness.ts";
import { until } from "../e2e/harness.ts";
import { setUp } from "../e2e/sign-in-harness.ts";
import { logInAs } from "../e2e/team-harness.ts";
import { listen } from "../fixtures/loopback.mjs";
import { freePort } from "../support/redis.mjs";

/** Resolves once the last token that was issued is no longer good. */
function expiry({ provider, issued }) {
  return until(
    async () => !(await provider.AccessToken.find(issued.at(-1).access_token)),
    "the token to expire",
  );
}

test("parallel commands at expiry make one refresh, and none fails", async () => {
  const { issuer, user, run } = await setUp();
  issuer.lifeSeconds = 1;
  await logInAs("ada", user);
  issuer.lifeSeconds = 3600;
  await expiry(issuer);
  // The refresh is slow, so that the others arrive while it is under way.
  issuer.intercept = (request) => {
    if (request.url === "/token") setTimeout(() => request.socket.resume(), 1000, request.socket.pause());
  };

  const results = await Promise.all(Array.from({ length: 6 }, () => run()));

  expect(results).toEqual(Array(6).fill({ code: 0, stdout: "ada\n", stderr: "" }));
  expect(issuer.refreshes).toBe(1);
});

test("a process that dies while it refreshes does not block the next", async () => {
  const { issuer, user, run } = await setUp();
  issuer.lifeSeconds = 1;
  await logInAs("ada", user);
  issuer.lifeSeconds = 3600;
  await expiry(issuer);
  const killed = user.start(["mcp", "run", "docs", "whoami"]);
  issuer.intercept = (request) => request.url === "/token" && killed.stop("SIGKILL");
  await killed.exited;
  issuer.intercept = () => false;

  expect((await run()).stdout).toBe("ada\n");
});

test("S2: an issuer's outage keeps the grant, and only invalid_grant ends it", async () => {
  const { issuer, user, run, status } = await setUp();
  issuer.lifeSeconds = 1;
  await logInAs("ada", user);
  await expiry(issuer);
  issuer.intercept = (request, response) => request.url === "/token" && response.writeHead(503).end();

  expect(await run()).toEqual(refusal(1, "HTTP 503"));
  issuer.intercept = () => false;
  issuer.lifeSeconds = 3600;
  expect((await run()).stdout).toBe("ada\n");

  const { access_token: access, refresh_token: refresh } = issuer.issued.at(-1);
  await (await issuer.provider.AccessToken.find(access)).destroy();
  await (await issuer.provider.RefreshToken.find(refresh)).destroy();
  expect(await run()).toEqual(refusal(3, "ended the grant"));
  expect(await status()).toEqual({ server: "docs", grant: "user", state: "sign-in needed" });
});

test("credentials do not follow a token endpoint's redirect", async () => {
  const { issuer, user } = await setUp();
  const elsewhere = await listen((_request, response) => response.end());
  issuer.intercept = (request, response) =>
    request.url === "/token" && response.writeHead(307, { location: elsewhere.url }).end();

  expect(await logInAs("ada", user)).toMatchObject({ code: 1, stderr: expect.stringContaining("HTTP 307") });
  expect(elsewhere.requests).toEqual([]);
});

test("a server cannot have a configured client's secret sent elsewhere", async () => {
  const port = await freePort();
  const client = {
    client_id: "ours",
    client_secret: "secret",
    redirect_uris: [`http://127.0.0.1:${port}/callback`],
  };
  const [metadata, oauth] = [{}, { client_id: "ours", client_secret_env: "SECRET" }];
  const { issuer, server, user } = await setUp(oauth, { clients: [client] }, metadata, { SECRET: "secret" });
  const logIn = () => logInAs("ada", user, "--port", String(port));
  expect((await logIn()).code).toBe(0);
  const real = await (await fetch(`${issuer.url}/.well-known/openid-configuration`)).json();
  let claimed = "";
  const other = await listen(
    (_request, response) =>
      response.end(JSON.stringify({ ...real, issuer: claimed, token_endpoint: other.url })),
    { path: "" },
  );
  metadata.authorization_servers = [other.url];

  claimed = other.url;
  expect(await logIn()).toMatchObject({ code: 1, stderr: expect.stringContaining("its client_id is for") });

  claimed = issuer.url;
  user.writeServers({ docs: { url: server.url, oauth: { ...oauth, issuer: issuer.url } } });
  expect((await logIn()).code).toBe(0);
  issuer.intercept = (request, response) =>
    request.url.includes("well-known") && response.writeHead(404).end();
  expect(await logIn()).toMatchObject({ code: 1, stderr: expect.stringContaining("its client_id is for") });
  expect(other.requests.filter(({ method }) => method === "POST")).toEqual([]);
});

test("an issuer that has forgotten our registration leads to a new sign-in", async () => {
  const { issuer, user, run } = await setUp();
  await logInAs("ada", user);
  await (await issuer.provider.AccessToken.find(issuer.issued[0].access_token)).destroy();
  await issuer.provider.Client.adapter.destroy(issuer.asked[0].client_id);

  expect(await run()).toEqual(refusal(3, "no longer knows the client"));
  await logInAs("ada", user);
  expect((await run()).stdout).toBe("ada\n");
});
