import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refusal } from "../e2e/cli-harness.ts";
import { until } from "../e2e/harness.ts";
import { setUp } from "../e2e/sign-in-harness.ts";
import { logInAs } from "../e2e/team-harness.ts";
import { listen } from "../fixtures/loopback.mjs";
import { browser } from "../support/browser.mjs";
import { freePort } from "../support/redis.mjs";

test("login, step-up and logout", async () => {
  const { issuer, server, user, mcp, run, status } = await setUp({ scopes: [] });
  expect(await run()).toEqual(refusal(3, "toolyard mcp login docs"));
  expect(await status()).toMatchObject({ state: "sign-in needed" });

  const login = await logInAs("ada", user);
  expect(login).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/-L (\d+):127.0.0.1:\1/),
    page: { status: 200 },
  });
  expect(issuer.asked).toMatchObject([
    { scope: "read", resource: server.url, code_challenge_method: "S256" },
  ]);
  expect(await run()).toEqual({ code: 0, stdout: "ada\n", stderr: "" });

  expect(await run("save")).toEqual(refusal(3, "more scopes"));
  expect(await status()).toMatchObject({ state: "more scopes needed" });
  await logInAs("ada", user);
  expect((await run("save")).code).toBe(0);
  expect(server.ran).toEqual(["whoami", "save"]);
  expect((await mcp("status")).stdout).toMatch(
    /docs +signed in +user +\d{4}-\S+ \(refreshes\) +read write\n/,
  );

  expect((await mcp("logout", "docs")).stdout).toContain("its grant is revoked");
  expect(await issuer.provider.RefreshToken.find(issuer.issued.at(-1).refresh_token)).toBeUndefined();
  expect(await mcp("logout", "docs")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("not signed in"),
  });
  expect((await run()).code).toBe(3);
});

test("S3, S6: with no registration it asks for a client, whose exact redirect URI then keeps working", async () => {
  const port = await freePort();
  const redirectUri = `http://127.0.0.1:${port}/callback`;
  const client = {
    client_id: "ours",
    client_secret: "a secret: 100%",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
  };
  const env = { DOCS_SECRET: client.client_secret };
  const { issuer, server, user, mcp, run } = await setUp(
    { callback_port: port },
    { registers: false, clients: [client] },
    {},
    env,
  );

  const refused = await mcp("login", "docs", "--no-browser");
  expect(refused).toEqual(refusal(1, `callback URL ${redirectUri}`));
  expect(refused.stderr).toContain('"client_id"');

  const oauth = {
    callback_port: port,
    client_id: "ours",
    client_secret_env: "DOCS_SECRET",
    scopes: ["read"],
  };
  user.writeServers({ docs: { url: server.url, oauth } });
  for (const who of ["ada", "bob"]) {
    const login = user.start(["mcp", "login", "docs", "--no-browser"]);
    await browser(who).visit((await login.printed(/^http\S+(?=\n)/m))[0]);
    expect(await login.exited, login.stderr).toBe(0);
    expect((await run()).stdout).toBe(`${who}\n`);
  }
  expect(issuer.asked).toMatchObject(Array(2).fill({ redirect_uri: redirectUri, scope: "read" }));
});

test("S4: resource can be replaced or left out, and the issuer's own error is shown", async () => {
  const { issuer, server, user } = await setUp({ resource: false });

  const { code, stderr } = await logInAs("nobody", user);
  expect([code, stderr]).toEqual([1, expect.stringContaining("access_denied: <b>No</b>, thanks")]);

  user.writeServers({ docs: { url: server.url, oauth: { resource: "api://docs" } } });
  expect((await logInAs("ada", user)).code).toBe(0);
  expect(issuer.asked.map(({ resource }) => resource)).toEqual([undefined, "api://docs"]);
  expect(issuer.asked[0].scope).toBe("read offline_access");
});

test("S5: an issuer that is not where its metadata is must be named in the entry", async () => {
  const metadata = {};
  const { issuer, server, user } = await setUp({}, {}, metadata);
  const copy = await (await fetch(`${issuer.url}/.well-known/openid-configuration`)).text();
  metadata.authorization_servers = [
    (await listen((_request, response) => response.end(copy), { path: "" })).url,
  ];

  expect(await logInAs("ada", user)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`"issuer": "${issuer.url}"`),
  });

  user.writeServers({ docs: { url: server.url, oauth: { issuer: issuer.url } } });
  issuer.intercept = (request, response) =>
    request.url.includes("well-known") && response.writeHead(404).end();
  expect((await logInAs("ada", user)).code).toBe(0);
});

test("a grant is not sent to a new URL under the old name, and --local-only leaves the issuer alone", async () => {
  const { issuer, server, user, mcp, run } = await setUp();
  await logInAs("ada", user);
  const elsewhere = await listen((_request, response) => response.writeHead(401).end());

  user.writeServers({ docs: { url: elsewhere.url } });
  expect((await run()).code).toBe(3);
  expect(new Set(elsewhere.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set([undefined]),
  );

  user.writeServers({ docs: { url: server.url } });
  expect((await mcp("logout", "docs", "--local-only")).stdout).toBe('Signed out of "docs".\n');
  expect(await issuer.provider.RefreshToken.find(issuer.issued[0].refresh_token)).toBeDefined();
});

test.each([{ oauth: { disabled: true } }, { headers: { authorization: "Bearer mine" } }])(
  "%j turns sign-in off",
  async (entry) => {
    const { server, user, mcp, run } = await setUp();
    user.writeServers({ docs: { url: server.url, ...entry } });

    expect(await run()).toEqual(refusal(1, "HTTP 401"));
    expect(await mcp("login", "docs")).toEqual(refusal(1, "has no sign-in"));
  },
);

test.runIf(process.platform === "linux")(
  "login opens the browser, and ignores a callback that is not its own",
  async () => {
    const { user } = await setUp();
    const [bin, opened] = [join(user.dir, "bin"), join(user.dir, "opened")];
    mkdirSync(bin);
    writeFileSync(
      join(bin, "xdg-open"),
      `#!/bin/sh\nprintf %s "$1" > ${opened}.new && mv ${opened}.new ${opened}\n`,
      { mode: 0o755 },
    );

    const login = user.start(["mcp", "login", "docs", "--port", "0"], {
      env: { PATH: `${bin}:${process.env.PATH}` },
    });
    await until(() => existsSync(opened));
    const url = readFileSync(opened, "utf8");

    expect((await fetch(`${new URL(url).searchParams.get("redirect_uri")}?state=other&code=x`)).status).toBe(
      404,
    );
    await browser("ada").visit(url);
    expect([await login.exited, login.stdout]).toEqual([0, expect.stringContaining(url)]);
  },
);
