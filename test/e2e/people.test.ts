import { expect, test } from "vitest";
import { browser } from "../support/browser.mjs";
import { submit } from "../support/consent.mjs";
import { refusal } from "./cli-harness.ts";
import { cluster, redisTest } from "./cluster-harness.ts";
import { ADMIN_TOKEN, fixture, home, isAlive, openWire, textOf, toolyard } from "./harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";
import { ERAS, openListener } from "./pairings.ts";
import { apiWithToken, issue, member, OPEN } from "./team-harness.ts";

const servers = { plain: fixture("plain") };

test("users, profiles, tokens and secrets are managed from the command line", async () => {
  const running = await toolyard({ servers });
  const shell = home({ env: { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: ADMIN_TOKEN } });
  const run = (line, options) => shell.run(line.split(" "), options);

  expect((await run("user add ada")).stderr).toContain("sees no tools yet");
  expect((await run("token create --user ada")).stderr).toContain("This token sees no tools");
  await run("profile set echoes --allow plain/e* --rate-limit 100/h");
  expect(await run("user set ada --profile echos")).toEqual(refusal(1, 'Did you mean "echoes"?'));
  await run("user set ada --profile echoes");
  const made = await run("token create --user ada --expires-in 30d --json");
  const { id, token } = JSON.parse(made.stdout);
  const env = { TOOLYARD_TOKEN: token };

  expect(made.stderr).toBe("");
  expect(await apiWithToken(running, token).toolNames()).toEqual(["plain__echo"]);
  expect((await run("profile list")).stdout).toMatch(/echoes +api +100\/3600s +allow plain\/e\*/);
  expect((await run("user list")).stdout).toMatch(/ada +member +echoes/);
  expect((await run("token list")).stdout).toMatch(new RegExp(`${id} +ada +call +- +\\d{4}-`));
  expect(await run("user add bob", { env })).toEqual(refusal(1, '"admin" scope'));
  expect((await run("secret set KEY", { env, input: "\uFEFFhers\r\n" })).code).toBe(0);
  expect((await run("secret list", { env })).stdout).toContain("KEY");
  await run(`token revoke ${id}`);
  expect(await run("secret list", { env })).toEqual(refusal(1, "not valid"));
  const exported = (await run("audit --jsonl --user ada --since 1h")).stdout.trim().split("\n");
  expect(exported.map((line) => JSON.parse(line))).toMatchObject([{ action: "secret.set", subject: "KEY" }]);
});

test("a revoked token stops at once on every replica, and its streams and calls are ended", async () => {
  const running = await toolyard({ servers, settings: OPEN });
  const ada = await member(running, "ada");
  const listeners = await Promise.all(
    ERAS.map((era) => openListener(era, `${running.url}/mcp`, [], { token: ada.token })),
  );
  const tool = gated();
  const calling = ada.call("plain__wait", tool.args).catch(() => "cut off");
  const pid = await tool.started();
  const statuses = () =>
    Promise.all(
      running.gateways.map(
        async ({ url }) =>
          (await fetch(`${url}/api/v1/me`, { headers: { authorization: `Bearer ${ada.token}` } })).status,
      ),
    );
  expect(new Set(await statuses())).toEqual(new Set([200]));

  await running.api("DELETE", `/tokens/${ada.id}`);

  expect(new Set(await statuses())).toEqual(new Set([401]));
  await Promise.all(listeners.map(({ ended }) => ended));
  expect(await calling).toBe("cut off");
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test("a token expires, needs its whole secret, and follows its user's role", async () => {
  const running = await toolyard({ settings: OPEN });
  const ada = await member(running, "ada", { role: "admin", scopes: ["call", "admin"] });
  const brief = await issue(running, { service: "ci", expiresIn: 1 });
  const forged = apiWithToken(running, ada.token.slice(0, -43) + "A".repeat(43));

  expect((await forged.api("GET", "/me")).status).toBe(401);
  await expect.poll(async () => (await brief.api("GET", "/me")).status).toBe(401);
  expect((await ada.api("GET", "/users")).status).toBe(200);
  await running.api("PATCH", "/users/ada", { role: "member" });
  expect((await ada.api("GET", "/me")).body).toEqual({ name: "ada", scopes: ["call"], profiles: [] });
  expect((await running.api("POST", "/tokens", { user: "ada", scopes: ["admin"] })).status).toBe(400);
  for (const name of ["ADA", "admin"])
    expect((await running.api("POST", "/users", { name })).status).toBe(409);
});

test("a member makes tokens only for themselves, and none that can do more", async () => {
  const profiles = {
    default: { allow: ["plain/echo", "plain/pid"] },
    wide: {},
    narrow: { allow: ["plain/pid"] },
  };
  const running = await toolyard({ servers, settings: { profiles } });
  const scopes = ["call", "approve"];
  const [ada, bob] = await Promise.all([member(running, "ada", { scopes }), member(running, "bob")]);
  const narrowed = await issue(running, { user: "ada", scopes, profile: "narrow" });

  for (const [who, tokenFields] of [
    [bob, {}],
    [narrowed, {}],
    [ada, { user: "bob" }],
    [ada, { service: "ci" }],
    [ada, { scopes: ["admin"] }],
  ]) {
    expect((await who.api("POST", "/tokens", tokenFields)).status, JSON.stringify(tokenFields)).toBe(403);
  }
  const own = await issue(
    {
      ...running,
      api: (method, path, body, options) => running.api(method, path, body, options ?? { token: ada.token }),
    },
    { profile: "wide" },
  );
  expect(await own.toolNames()).toEqual(["plain__echo", "plain__pid"]);
  expect(await narrowed.toolNames()).toEqual(["plain__pid"]);
  await running.api("PATCH", "/users/ada", { profile: null });
  expect(await own.toolNames()).toEqual([]);
  expect(await (await issue(running, { user: "ada", profile: "narrow" })).toolNames()).toEqual([
    "plain__pid",
  ]);
});

test("sessions and jobs are their owner's, and a new user of the same name inherits nothing", async () => {
  const running = await toolyard({ servers, settings: OPEN });
  const [ada, bob] = await Promise.all(["ada", "bob"].map((name) => member(running, name)));
  const session = (await openWire("legacy", `${running.url}/mcp`, { token: ada.token })).headers[
    "mcp-session-id"
  ];
  const job = await jobsAt(running, ada.token).submit("plain__echo");
  await ada.api("PUT", "/secrets/KEY", { value: "hers" });

  const intruder = await openWire("legacy", `${running.url}/mcp`, { token: bob.token, session });
  expect((await intruder.post({ id: 1, method: "tools/list" })).status).toBe(404);
  expect(await jobsAt(running, (await issue(running, { user: "ada" })).token).ended(job)).toMatchObject({
    owner: "ada",
    status: "succeeded",
  });

  await running.api("DELETE", "/users/ada");
  const newcomer = await member(running, "ada");
  expect((await ada.api("GET", "/me")).status).toBe(401);
  expect((await newcomer.api("GET", "/jobs")).body.jobs).toEqual([]);
  expect((await newcomer.api("GET", "/secrets")).body.secrets).toEqual([]);
});

test("each person's secret reaches their own process, and someone without one is told how to set it", async () => {
  const entry = fixture("plain", {
    isolation: "shared",
    env: { KEY: "${user:MY_KEY}", EXTRA: "${user:EXTRA:-none}" },
  });
  const running = await toolyard({ servers: { mine: entry }, settings: OPEN, cluster: { workers: 1 } });
  const [ada, bob, cy] = await Promise.all(["ada", "bob", "cy"].map((name) => member(running, name)));
  const envOf = async (who) => JSON.parse(textOf(await who.call("mine__surroundings"))).env;
  await ada.api("PUT", "/secrets/MY_KEY", { value: "${HOME} of ada" });
  await bob.api("PUT", "/secrets/MY_KEY", { value: "of bob" });
  await cy.api("PUT", "/secrets/EXTRA", { value: "of cy" });

  expect(await envOf(ada)).toMatchObject({ KEY: "${HOME} of ada", EXTRA: "none" });
  expect(await envOf(bob)).toMatchObject({ KEY: "of bob" });
  expect(await cy.toolNames()).toEqual(["mine__set_up"]);
  for (const tool of ["mine__set_up", "mine__echo"]) {
    expect(await cy.call(tool)).toMatchObject({
      code: "secret_needed",
      detail: expect.stringContaining(`needs your own MY_KEY. Open ${running.url}/set-up?`),
    });
  }
  const [link] = /http\S+/.exec((await cy.call("mine__set_up")).detail);
  const [bobs, cys] = [browser(), browser()];
  await Promise.all([bobs.signIn(running.url, bob.token), cys.signIn(running.url, cy.token)]);
  expect((await submit(bobs, link, { MY_KEY: "wrong" })).status).toBe(403);
  expect((await cys.visit(link)).text).toContain('name="MY_KEY"');
  expect((await submit(cys, link, { MY_KEY: " " })).status).toBe(400);
  await submit(cys, link, { MY_KEY: " of cy, pasted\n" });
  expect(textOf(await cy.call("mine__set_up"))).toContain('"mine" is set up. Its tools are: mine__echo, ');
  expect(await envOf(cy)).toMatchObject({ KEY: "of cy, pasted" });

  const pid = Number(textOf(await bob.call("mine__pid")));
  await bob.api("PUT", "/secrets/MY_KEY", { value: "newer" });
  expect(await envOf(bob)).toMatchObject({ KEY: "newer" });
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test("a token cannot outlast the one that made it, and an AI client's knows only of itself", async () => {
  const running = await toolyard({ servers, settings: { profiles: { wide: {} } } });
  const agent = await member(running, "ada", { role: "admin" });
  const brief = await issue(running, { user: "ada", scopes: ["call", "approve"], expiresIn: 600 });
  const chosen = await issue(running, { user: "ada", profile: "wide" });

  const { expiresAt } = (await brief.api("POST", "/tokens", {})).body;
  expect((await brief.api("GET", "/tokens")).body.tokens).toContainEqual(
    expect.objectContaining({ id: brief.id, expiresAt }),
  );
  expect((await agent.api("GET", "/tokens")).body.tokens).toMatchObject([{ id: agent.id }]);
  expect((await agent.api("DELETE", `/tokens/${brief.id}`)).status).toBe(404);
  expect((await agent.api("GET", "/audit")).body.entries).toEqual([]);
  expect((await brief.api("GET", "/audit")).body.entries).toMatchObject([{ action: "token.create" }]);

  await running.api("PATCH", "/users/ada", { role: "member" });
  expect(await chosen.toolNames()).toEqual([]);
});

redisTest(
  "a waiting job does not run with a secret that has been replaced, whose lists are dropped",
  async () => {
    const mine = fixture("plain", { max_concurrency: 1, env: { KEY: "${user:KEY}" } });
    const running = await cluster({ servers: { mine } }, { gateways: 1, workers: 1 });
    const catalogs = () => running.redis.use((redis) => redis.keys("toolyard:catalog:*"));
    const [jobs, first] = [jobsAt(running), gated()];
    await running.api("PUT", "/secrets/KEY", { value: "older" });
    await jobs.submit("mine__wait", first.args);
    await first.started();
    const waiting = await jobs.submit("mine__surroundings");
    const [older] = await catalogs();

    await running.api("PUT", "/secrets/KEY", { value: "newer" });
    first.open();

    expect(JSON.parse(textOf((await jobs.ended(waiting)).result)).env.KEY).toBe("newer");
    await expect.poll(catalogs).toEqual([expect.not.stringContaining(older)]);
  },
);
