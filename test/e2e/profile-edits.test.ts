import { expect, test } from "vitest";
import { ADMIN_TOKEN, fixture, home, openWire, toolyard } from "./harness.ts";
import { member } from "./team-harness.ts";

const servers = { plain: fixture("plain") };
const ifMatch = (etag) => ({ headers: { "if-match": etag } });

test("a rule in config.yaml works under the name that clients show, on every route", async () => {
  const profiles = {
    default: { deny: ["plain__crash", "pid"], approval: { plain__set: "prompt" } },
    narrow: { allow: ["plain__ech*"] },
  };
  const running = await toolyard({
    servers: { ...servers, bare: fixture("plain", { prefix: false, includeTools: ["pid", "get"] }) },
    settings: { profiles },
  });
  await running.settled();
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob", { profile: "narrow" })];
  const alone = await openWire("modern", `${running.url}/mcp/servers/plain`, { token: ada.token });

  const hers = await ada.toolNames();
  expect((await running.toolNames()).filter((name) => !hers.includes(name))).toEqual(["plain__crash", "pid"]);
  expect((await alone.request("tools/call", { name: "crash" })).error.message).toContain("Unknown tool");
  expect(await bob.toolNames()).toEqual(["plain__echo"]);
  await ada.api("POST", "/jobs", { tool: "plain__set" });
  await expect.poll(async () => (await running.api("GET", "/approvals")).body.approvals).toHaveLength(1);
});

test("a profile shows its patterns that match nothing, until a server that they match is added", async () => {
  const personal = fixture("plain", { env: { KEY: "${user:KEY}" } });
  const rules = {
    deny: ["plain/crsh", "plain__fail", "db/get", "personal/any"],
    approval: { "*/drop_*": "prompt" },
  };
  const running = await toolyard({
    servers,
    settings: { profiles: { default: rules } },
    cluster: { gateways: 1 },
  });
  await running.settled();
  const unmatched = async () =>
    (await running.api("GET", "/profiles/default")).body.unmatched.map(
      ({ list, pattern }) => `${list} ${pattern}`,
    );

  expect(await unmatched()).toEqual([
    "deny plain/crsh",
    "deny db/get",
    "deny personal/any",
    "approval */drop_*",
  ]);

  // Nobody has set this server's secret, so it may have any tool.
  await running.api("POST", "/servers", { name: "personal", definition: personal });
  await running.api("POST", "/servers", { name: "db", definition: fixture("plain") });
  await running.settled();
  expect(await unmatched()).toEqual(["deny plain/crsh"]);
});

test.each([
  ["/profiles/staff", (text) => ({ deny: [text] })],
  ["/servers/extra", (text) => ({ definition: fixture("plain", { env: { API_KEY: text } }) })],
])("of several changes to one version of %s, only one is saved", async (path, bodyWith) => {
  const { api } = await toolyard({ servers });
  const onlyNew = { headers: { "if-none-match": "*" } };
  const first = (await api("PUT", path, bodyWith("first"), onlyNew)).headers.get("etag");
  expect((await api("PUT", path, bodyWith("again"), onlyNew)).status).toBe(412);
  const read = await api("GET", path);
  expect([read.headers.get("etag"), `"${read.body.version}"`]).toEqual([first, first]);

  const replies = await Promise.all(
    ["a", "b", "c", "d"].map((text) => api("PUT", path, bodyWith(text), ifMatch(first))),
  );

  expect(replies.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412]);
  const latest = replies.find(({ status }) => status === 200).headers.get("etag");
  expect((await api("DELETE", path, undefined, ifMatch(first))).body.code).toBe("precondition_failed");
  expect((await api("DELETE", path, undefined, ifMatch(`W/${latest}`))).status).toBe(204);
  expect((await api("PUT", path, bodyWith("late"), ifMatch(latest))).body.detail).toContain(
    "has been removed",
  );
});

test("profile set changes only what is given, unless it is told to replace", async () => {
  const running = await toolyard({ servers });
  await running.settled();
  const shell = home({ env: { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: ADMIN_TOKEN } });
  const run = (line) => shell.run(line.split(" "));
  const saved = async () => (await running.api("GET", "/profiles/staff")).body;
  const rules = { allow: ["plain/*"], deny: ["plain/crsh"], approval: { "plain/set": "prompt" } };
  await running.api("PUT", "/profiles/staff", rules);

  expect((await run("profile set staff --rate-limit 5")).stderr).toContain('"plain/crsh" in deny matches no');
  expect(await saved()).toMatchObject({ ...rules, rate_limit: { calls: 5 } });
  expect((await run("profile list")).stdout).toContain("plain/crsh in deny matches nothing");

  expect((await run("profile set staff --replace --allow plain/get")).stderr).toContain(
    "no longer has --deny plain/crsh",
  );
  expect(await saved()).toMatchObject({ allow: ["plain/get"], deny: [] });
  expect(await saved()).not.toHaveProperty("rate_limit");
});
