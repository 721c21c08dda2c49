// @module-tag cross-replica
import { expect, test } from "vitest";
import { patch, scimAt } from "../fixtures/identity-providers.mjs";
import { serveIssuer } from "../fixtures/issuer.mjs";
import { browser } from "../support/browser.mjs";
import { ADMIN_TOKEN, fixture, openWire, toolyard } from "./harness.ts";
import { auditOf, mount } from "./hub-harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";
import { ERAS, openListener } from "./pairings.ts";
import { apiWithToken, guardedServer, issue, member, OPEN, signInAs } from "./team-harness.ts";

test("a SCIM deactivation stops every credential, stream, job and node of a person, on every replica", async ({
  annotate,
}) => {
  const issuer = await serveIssuer();
  const oidc = { issuer: issuer.url, audience: "toolyard" };
  const running = await toolyard({
    servers: { plain: fixture("plain") },
    settings: { ...OPEN, auth: { oidc } },
  });
  const { url } = running;
  const jwt = apiWithToken(running, await issuer.sign({ aud: "toolyard", sub: "ada" }));
  const hers = browser("ada");
  await jwt.api("GET", "/me");
  const ada = await issue(running, { user: "ada", scopes: ["call", "approve"] });
  await hers.signIn(url, ada.token);
  const node = await mount(running, "box", { owner: ada, nodeFields: { shared: true } });
  const listeners = await Promise.all(
    running.gateways.flatMap((gateway) =>
      ERAS.flatMap((era) =>
        [jwt, ada].map(({ token }) => openListener(era, `${gateway.url}/mcp`, [], { token })),
      ),
    ),
  );
  const tool = gated();
  const job = await jobsAt(running, ada.token).submit("plain__wait", tool.args);
  await tool.started();
  const credentials = [
    ...[jwt, ada].map(({ token }) => ({ authorization: `Bearer ${token}` })),
    { cookie: `toolyard_session=${hers.jar.get("toolyard_session")}` },
  ];
  async function statuses() {
    const replies = running.gateways.flatMap((gateway) =>
      credentials.map((headers) => fetch(`${gateway.url}/api/v1/me`, { headers })),
    );
    return new Set((await Promise.all(replies)).map(({ status }) => status));
  }
  const scim = scimAt(url, ADMIN_TOKEN);
  const [{ id }] = (await scim("GET", "/Users")).body.Resources;
  const setActive = (active) => scim("PATCH", `/Users/${id}`, patch({ op: "replace", value: { active } }));
  expect(await statuses()).toEqual(new Set([200]));

  const started = performance.now();
  const streamsEnded = Promise.all(listeners.map(({ ended }) => ended)).then(
    () => performance.now() - started,
  );
  await setActive(false);

  expect(await statuses()).toEqual(new Set([401]));
  await annotate(`The last of ${listeners.length} streams ended after ${Math.round(await streamsEnded)} ms.`);
  expect((await running.api("GET", `/jobs/${job}`)).body.status).toBe("cancelled");
  const viaAdmin = await running.api("POST", "/tools/box__read_file/call", { arguments: { path: "x" } });
  expect(viaAdmin.body.detail).toContain("while its owner, ada, has no access");
  const forwarded = await fetch(`${url}/node/box/healthz`, {
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });
  expect((await forwarded.json()).detail).toContain("while its owner, ada, has no access");
  await expect.poll(() => node.stderr).toContain("has no access");
  await setActive(true);
  await node.connected(2);
});

test("removing a user revokes their grants at the issuers", async () => {
  const { issuer, servers } = await guardedServer();
  const running = await toolyard({ servers, settings: OPEN });
  await signInAs("ada", await member(running, "ada"));
  const revoked = [];
  issuer.provider.on("refresh_token.destroyed", ({ accountId }) => revoked.push(accountId));

  await running.api("DELETE", "/users/ada");

  expect(revoked).toEqual(["ada"]);
  expect(await auditOf(running, "action=server.sign-out")).toMatchObject([
    { details: { revoked: true, user: "ada" } },
  ]);
});

test("the last admin cannot demote or remove themselves", async () => {
  const running = await toolyard();
  const root = await member(running, "root", { role: "admin", scopes: ["admin"] });
  await running.api("POST", "/users", { name: "second", role: "admin" });
  await running.api("POST", "/users/second/disable");

  for (const [method, body] of [["PATCH", { role: "member" }], ["DELETE"]])
    expect((await root.api(method, "/users/root", body)).body.detail).toContain("You are the last admin");
  await running.api("POST", "/users/second/enable");
  expect((await root.api("PATCH", "/users/root", { role: "member" })).status).toBe(200);
});

test.each([
  [[], "127.0.0.1"],
  [["127.0.0.0/8"], "203.0.113.9"],
])(
  "a token shows its last use, and the audit log the client's name and, behind %j, the address %s",
  async (proxies, address) => {
    const running = await toolyard({
      servers: { plain: fixture("plain") },
      settings: { ...OPEN, serve: { trusted_proxies: proxies } },
    });
    const ada = await member(running, "ada");
    const lastUse = async () => (await running.api("GET", "/tokens")).body.tokens[0].lastUsedAt;
    expect(await lastUse()).toBeUndefined();
    const started = Date.now();

    for (const era of ERAS) {
      const _meta =
        era === "modern" ? { "io.modelcontextprotocol/clientInfo": { name: "newer", version: "2" } } : {};
      const wire = await openWire(era, `${running.url}/mcp`, { token: ada.token });
      await wire.result("tools/call", { name: "plain__echo", _meta });
    }
    const headers = {
      authorization: `Bearer ${ada.token}`,
      "user-agent": "curl/8",
      "x-forwarded-for": "10.0.0.1, 203.0.113.9",
    };
    await fetch(`${running.url}/api/v1/tools/plain__echo/call`, { method: "POST", headers });

    await expect.poll(async () => Date.parse(await lastUse())).toBeGreaterThanOrEqual(started);
    await expect
      .poll(async () =>
        (await auditOf(running, "user=ada")).map((entry) => `${entry.client} at ${entry.address}`).sort(),
      )
      .toEqual([`curl/8 at ${address}`, "newer 2 at 127.0.0.1", "test 1 at 127.0.0.1"]);
  },
);
