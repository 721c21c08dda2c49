import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, fixture, openWire, toolyard } from "./harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { apiWithToken, member, OPEN } from "./team-harness.ts";

const servers = { plain: fixture("plain", { isolation: "shared" }) };
const entriesOf = async ({ api }, query = "") => (await api("GET", `/audit?${query}`)).body.entries;

test("calls, refusals, jobs and changes are recorded, and a member reads only their own", async () => {
  const running = await toolyard({ servers, settings: OPEN });
  const ada = await member(running, "ada");
  const wire = await openWire("modern", `${running.url}/mcp`, { token: ada.token });
  await wire.call("tool_call", { name: "plain__echo", arguments: { text: "private" } });
  await ada.call("plain__fail");
  await ada.call("plain__nothing");
  const jobs = jobsAt(running, ada.token);
  const { id: job } = await jobs.ended(await jobs.submit("plain__pid"));
  await running.api("PUT", "/servers/more", { definition: { ...servers.plain, env: { KEY: "hidden" } } });

  const by = {
    user: "ada",
    credential: `token:${ada.id}`,
    client: "node",
    address: "127.0.0.1",
    ms: expect.any(Number),
    time: expect.stringMatching(/Z$/),
  };
  const asked = { ...by, requestId: expect.any(String) };
  await expect.poll(async () => (await entriesOf(ada)).length).toBe(5);
  expect((await entriesOf(ada)).map(({ id: _id, ...entry }) => entry)).toEqual(
    expect.arrayContaining([
      { ...asked, action: "tools/call", server: "plain", subject: "echo", outcome: "ok" },
      { ...asked, action: "tools/call", server: "plain", subject: "fail", outcome: "tool_error" },
      {
        ...asked,
        action: "tools/call",
        subject: "plain__nothing",
        outcome: "not_found",
        reason: expect.stringContaining("Unknown tool"),
      },
      { ...asked, action: "job.submit", server: "plain", subject: "pid", outcome: "ok", details: { job } },
      { ...by, action: "tools/call", server: "plain", subject: "pid", outcome: "ok", details: { job } },
    ]),
  );
  expect(await entriesOf(ada, "user=admin")).toEqual([]);
  expect(await entriesOf(running, "user=admin")).toMatchObject([
    { action: "server.set", server: "more", details: { definition: { env: { KEY: "********" } } } },
    { action: "token.create", subject: ada.id },
    { action: "user.add", subject: "ada", details: { profile: "default" } },
  ]);
  expect(await entriesOf(running, "server=plain&outcome=tool_error&since=2000-01-01")).toMatchObject([
    { subject: "fail" },
  ]);
  expect(await entriesOf(running, "until=2000-01-01")).toEqual([]);
});

test("nothing is lost at shutdown, and pages and the export agree", async () => {
  const first = await toolyard({ servers });
  await Promise.all(Array.from({ length: 25 }, (_, at) => first.call(`plain__missing${at}`)));
  await first.stop();
  const running = await toolyard({ home: first.home });

  const paged = [];
  for (let after = ""; after !== undefined; ) {
    const { entries, next } = (await running.api("GET", `/audit?limit=7${after}`)).body;
    paged.push(...entries);
    after = next && `&after=${next}`;
  }
  const exported = await fetch(`${running.url}/api/v1/audit/export`, {
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });

  expect(new Set(paged.map(({ subject }) => subject)).size).toBe(25);
  expect(await exported.text()).toBe(paged.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
});

test("arguments are recorded on request, masked, and entries go when their time is up", async () => {
  const running = await toolyard({
    servers: { plain: { ...servers.plain, env: { KEY: "${user:KEY}" } } },
    settings: { audit: { arguments: true, retention: 3 } },
    cluster: { gateways: 1 },
  });
  await running.api("PUT", "/secrets/KEY", { value: "my own value" });

  await running.call("plain__echo", {
    path: "a.txt",
    password: 1234,
    note: "use my own value",
    line: "curl --token abc123",
  });

  const [entry] = await entriesOf(running, "action=tools/call");
  expect(JSON.parse(entry.arguments)).toEqual({
    path: "a.txt",
    password: "********",
    note: "use ********",
    line: "curl --token ********",
  });
  await expect.poll(() => entriesOf(running)).toEqual([]);
});

test("an admin sees the server, tool and token of a refused call, and its caller only what they asked for", async () => {
  const settings = { profiles: { default: { allow: ["plain/echo"] } } };
  const running = await toolyard({ servers, settings, cluster: { gateways: 1, workers: 1 } });
  await running.api("POST", "/users", { name: "ada" });
  const { token } = (await running.api("POST", "/tokens", { user: "ada", label: "laptop" })).body;
  const ada = apiWithToken(running, token);

  await ada.call("plain__pid");

  expect(await entriesOf(running, "server=plain")).toMatchObject([
    { user: "ada", tokenLabel: "laptop", subject: "pid", outcome: "not_found" },
  ]);
  expect(await entriesOf(running, "action=token.create")).toMatchObject([{ subjectLabel: "laptop" }]);
  const [own] = await entriesOf(ada);
  expect(own.reason).toMatch(/^Unknown tool "plain__pid"/);
  expect([own.server, own.subject, await entriesOf(ada, "server=plain")]).toEqual([
    undefined,
    "plain__pid",
    [],
  ]);
  await running.call("plain__echo");
  const totalOf = async ({ api }) => (await api("GET", "/audit/summary?hours=1")).body.total;
  expect([await totalOf(running), await totalOf(ada)]).toMatchObject([{ calls: 2 }, { calls: 1, errors: 1 }]);
});

test("edits of the files are recorded once and masked, also if no gateway was running", async () => {
  const first = await toolyard({ servers, settings: { profiles: { old: {} } } });
  const edits = async (running, file) =>
    (await entriesOf(running, `user=(${file})`)).map(({ action, subject }) => `${action} ${subject}`).sort();
  await first.api("PUT", "/servers/byApi", { definition: servers.plain });
  await first.api("DELETE", "/servers/byApi");

  first.home.writeServers({ other: { ...servers.plain, env: { KEY: "hidden" } } });
  await expect.poll(() => edits(first, "mcp.json")).toEqual(["server.add other", "server.remove plain"]);
  await first.stop();
  const settings = { profiles: { fresh: {} }, nodes: { box: { token: "a-hidden-token-for-the-node-box" } } };
  writeFileSync(join(dirname(first.home.serversFile), "config.yaml"), JSON.stringify(settings));
  const second = await toolyard({ home: first.home });

  await expect
    .poll(() => edits(second, "config.yaml"))
    .toEqual(["node.add box", "profile.remove old", "profile.set fresh"]);
  expect(await edits(second, "mcp.json")).toHaveLength(2);
  expect(JSON.stringify(await entriesOf(second))).not.toContain("hidden");
});
