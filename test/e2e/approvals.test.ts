// @module-tag cross-replica
import { writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { serveModels } from "../fixtures/models.mjs";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { CLIENT_TOKEN, client, fixture, openWire, textOf, toolyard, until } from "./harness.ts";
import { auditOf, inboxOf, mount } from "./hub-harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";
import { devBox } from "./node-harness.ts";
import { apiWithToken, issue, member, OPEN } from "./team-harness.ts";

const PERSON = { scopes: ["call", "approve"] };

/** A server whose `record` tool is marked, and the calls that it has run. */
function marked(mode, options = {}) {
  const file = scratch();
  const ledger = fixture("ledger", { args: [file("starts"), file("ledger")], ...options });
  const profiles = { default: { approval: { "ledger/rec*": mode } } };
  return { servers: { ledger, plain: fixture("plain") }, profiles, runs: () => linesOf(file("ledger")) };
}

/** A guardian that denies whatever holds the word "bad", after a pause. */
async function guardian(ms = 0) {
  const { url, asked } = await serveModels(async ({ messages }) => {
    await sleep(ms);
    const isBad = /bad/.test(JSON.stringify(JSON.parse(/\n(.*)\n<\//s.exec(messages[1].content)[1]).action));
    return JSON.stringify({ reason: "Scripted.", risk: "low", decision: isBad ? "deny" : "approve" });
  });
  const providers = { local: { type: "openai-compatible", base_url: url, model: "judge" } };
  return { asked, settings: { default_provider: "local", providers } };
}

test("an uncovered command waits in the inbox, runs once when approved, and never when denied or withdrawn", async () => {
  const running = await toolyard({ settings: OPEN });
  const [ada, bob] = [await member(running, "ada", PERSON), await member(running, "bob", PERSON)];
  const node = await mount(running, "box", { owner: ada, nodeFields: { shared: true, timeout: 2 } });
  const inbox = inboxOf(ada);

  const received = [];
  const sdk = await client("SDK 1", `${running.url}/mcp`, { token: bob.token });
  const calling = sdk.callTool({ name: "box__shell", arguments: node.risky("yes") }, undefined, {
    onprogress: (one) => received.push(one),
  });
  const approval = await inbox.next();
  expect(approval).toMatchObject({
    user: "bob",
    server: "box",
    tool: "shell",
    arguments: node.risky("yes"),
    action: { directory: node.box.at("work") },
    canDecide: true,
  });
  expect(await inboxOf(bob).list()).toMatchObject([{ canDecide: false }]);
  const agent = await issue(running, { user: "ada" });
  for (const who of [bob, agent, apiWithToken(running, CLIENT_TOKEN)])
    expect((await inboxOf(who).approve(approval)).status).toBe(403);
  expect(await inboxOf(agent).list()).toEqual([]);

  // Longer than the node's timeout.
  await sleep(2200);
  expect(node.runs()).toEqual([]);
  const answers = await Promise.all([inbox.approve(approval), inboxOf(running).approve(approval)]);
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect((await calling).isError).toBe(false);
  expect(received.map(({ message }) => message)).toContain(
    `Waiting for approval ${approval.id}. It can be decided by the node's owner or an admin, at ${approval.url}`,
  );
  expect(approval.url).toBe(`${running.url}/#/approvals/${approval.id}`);
  expect(received.every(({ progress }, index) => progress > (received[index - 1]?.progress ?? 0))).toBe(true);

  // Repeating the call needs a new approval.
  const denied = bob.call("box__shell", node.risky("yes"));
  await inbox.deny(await inbox.next(), "not on Friday");
  expect(await denied).toMatchObject({
    status: 403,
    detail: expect.stringContaining("ada denied it: not on Friday"),
  });

  const left = new AbortController();
  running.call("box__shell", node.risky("left"), { signal: left.signal }).catch(() => {});
  const abandoned = await inbox.next();
  left.abort();
  await expect.poll(() => inbox.statusOf(abandoned)).toBe("withdrawn");
  expect((await inbox.approve(abandoned)).status).toBe(409);

  const wire = await openWire("legacy", `${running.url}/mcp`);
  const cancelled = wire.request(
    "tools/call",
    { name: "box__shell", arguments: node.risky("no") },
    { id: 7 },
  );
  const unwanted = await inbox.next();
  await wire.post({ method: "notifications/cancelled", params: { requestId: 7 } });
  await cancelled;
  expect(await inbox.statusOf(unwanted)).toBe("withdrawn");

  // The node's own rules come first.
  const own = await bob.call("box__read_file", { path: `${node.box.dataDir}/secret.key` });
  expect(textOf(own)).toContain("file tools never touch");

  // A grant applies only to the caller who asked for it.
  writeFileSync(node.box.at("private/note"), "secret");
  const granting = bob.call("box__manage_workspace", { action: "grant", path: node.box.at("private") });
  await inbox.approve(await inbox.next());
  await granting;
  expect(textOf(await bob.call("box__read_file", { path: node.box.at("private/note") }))).toContain("secret");
  expect(textOf(await ada.call("box__manage_workspace", { action: "list" }))).toContain(
    "Granted to you: none",
  );

  expect(node.runs()).toEqual(["yes"]);
  const actions = (await auditOf(running, "server=box&subject=shell")).map(({ action }) => action);
  expect(actions.filter((action) => action.startsWith("approval.")).sort()).toEqual(
    ["approve", "deny", "request", "request", "request", "request", "withdraw", "withdraw"].map(
      (verb) => `approval.${verb}`,
    ),
  );
});

test("an approval expires as a denial, and a signed webhook reports it, without the arguments", async () => {
  const secret = `whsec_${Buffer.from("a key for the tests' webhook").toString("base64")}`;
  const events = [];
  const hook = await listen(async (request, response) => {
    const body = await text(request);
    // The webhook is tried again after a failure.
    if (hook.requests.length === 1) return response.writeHead(503).end();
    events.push(new Webhook(secret).verify(body, request.headers));
    response.end();
  });
  const approvals = { timeout: 1, webhook: { url: hook.url, secret: "${HOOK}" } };
  const running = await toolyard({ settings: { approvals }, env: { HOOK: secret } });
  const node = await mount(running, "box");

  expect((await running.call("box__shell", node.risky("late"))).detail).toContain(
    "before the request expired",
  );
  const [approval] = await inboxOf(running).list("expired");
  expect((await inboxOf(running).approve(approval)).body.detail).toBe("It is too late: this was expired.");
  await expect
    .poll(() => events.map(({ type }) => type).sort())
    .toEqual(["approval.expired", "approval.pending"]);
  expect(events[0].data).toMatchObject({ id: approval.id, user: "admin", server: "box", tool: "shell" });
  // With no public URL, the link has the address of the gateway that sent it.
  expect(running.gateways.map(({ url }) => `${url}/#/approvals/${approval.id}`)).toContain(
    events[0].data.url,
  );
  expect(JSON.stringify(events)).not.toContain("late");
  expect(await auditOf(running, "action=approval.expire")).toHaveLength(1);
  expect(node.runs()).toEqual([]);
});

test("a profile's approval rule guards any server's tool at every entry point, and only an admin decides", async () => {
  const { servers, profiles, runs } = marked("prompt");
  const running = await toolyard({ servers, settings: { profiles } });
  const ada = await member(running, "ada", PERSON);
  const otherAdmin = await member(running, "boss", { role: "admin", scopes: ["approve"] });
  const inbox = inboxOf(otherAdmin);
  const jobs = jobsAt(running, ada.token);
  const wire = (path) => openWire("modern", running.url + path, { token: ada.token });
  const entryPoints = {
    api: (args) => ada.call("ledger__record", args),
    run: (args) => ada.api("POST", "/servers/ledger/run", { calls: [{ tool: "record", arguments: args }] }),
    single: async (args) => (await wire("/mcp/servers/ledger")).call("record", args),
    finder: async (args) =>
      (await wire("/mcp?discovery=deferred")).call("tool_call", { name: "ledger__record", arguments: args }),
    job: async (args) => jobs.ended(await jobs.submit("ledger__record", args)),
  };
  for (const [id, call] of Object.entries(entryPoints)) {
    const calling = call({ id });
    const approval = await inbox.next();
    expect([approval.arguments, runs().includes(id)]).toEqual([{ id }, false]);
    expect((await inboxOf(ada).approve(approval)).status).toBe(403);
    await inbox.approve(approval);
    await calling;
  }
  expect(runs()).toEqual(Object.keys(entryPoints));
  expect(textOf(await ada.call("plain__echo"))).toBe("{}");

  const big = ada.api("POST", "/tools/ledger__record/call", '{"arguments":{"id":12345678901234567890}}');
  await inbox.next();
  expect((await otherAdmin.api("GET", "/approvals")).text).toContain(
    '"arguments":{"id":12345678901234567890}',
  );
  await inbox.deny(await inbox.next());
  await big;
  expect((await ada.call("ledger__record", { id: "x".repeat(65_536) })).status).toBe(413);

  // A job that waits for approval blocks no other job. Ending either the job or its approval ends both.
  const [first, second] = [
    await jobs.submit("ledger__record", { id: "1" }),
    await jobs.submit("ledger__record", { id: "2" }),
  ];
  const waiting = (id) => until(async () => (await jobs.get(id)).approval);
  const [one, two] = [{ id: await waiting(first) }, { id: await waiting(second) }];
  await inbox.deny(two);
  expect(await jobs.ended(second)).toMatchObject({ status: "failed", problem: { code: "forbidden" } });
  await jobs.cancel(first);
  await expect.poll(() => inbox.statusOf(one)).toBe("withdrawn");

  // An approval does not give back a right that has been taken away meanwhile.
  const stale = ada.call("ledger__record", { id: "stale" });
  const approval = await inbox.next();
  await running.api("PATCH", "/users/ada", { profile: null });
  await inbox.approve(approval);
  expect((await stale).status).toBe(404);
  expect(runs()).toEqual(Object.keys(entryPoints));

  const auto = await running.api("PUT", "/profiles/new", { approval: { "*": "auto" } });
  expect(auto.body).toMatchObject({ status: 400, detail: expect.stringContaining("needs a guardian") });
});

test("a queued job waits for approval when a rule that asks for it is added meanwhile", async () => {
  const servers = { plain: fixture("plain", { max_concurrency: 1 }) };
  const running = await toolyard({ mode: "embedded", servers });
  await running.api("PUT", "/profiles/default", {});
  const jobs = jobsAt(running, (await member(running, "ada")).token);
  const gate = gated();
  const blocking = running.call("plain__wait", gate.args);
  await gate.started();
  const id = await jobs.submit("plain__echo", { text: "late" });
  const headers = { authorization: `Bearer ${CLIENT_TOKEN}` };
  const metrics = async () => (await fetch(`${running.url}/metrics`, { headers })).text();
  await expect.poll(metrics).toContain("toolyard_calls_running 2");

  await running.api("PUT", "/profiles/default", { approval: { "plain/echo": "prompt" } });
  gate.open();
  await blocking;

  const waiting = await until(() => jobs.get(id).then((job) => (job.approval || job.endedAt) && job));
  expect(waiting).toMatchObject({ status: "queued", approval: expect.any(String) });
  await inboxOf(running).approve({ id: waiting.approval });
  expect(textOf((await jobs.ended(id)).result)).toBe('{"text":"late"}');
});

test("under auto, at the gateway and on a node, review does not count against the timeout, and a tripped breaker sends calls to the inbox", async () => {
  const { settings, asked } = await guardian();
  const slow = await guardian(2200);
  const { servers, profiles, runs } = marked("auto", { timeout: 2, isolation: "shared" });
  const running = await toolyard({ servers, settings: { ...settings, profiles } });
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  const inbox = inboxOf(running);
  // Each gateway has breakers of its own.
  const there = (who) => apiWithToken(running.gateways[0].api ? running.gateways[0] : running, who.token);

  expect(textOf(await there(ada).call("ledger__record", { id: "good" }))).toBe("good");
  expect(asked[0].body.messages[1].content).toContain('"id": "good"');
  for (const id of ["bad 1", "bad 2", "bad 3"]) {
    expect((await there(ada).call("ledger__record", { id })).detail).toBe(
      "The guardian denied this: Scripted.",
    );
  }
  expect(textOf(await there(bob).call("ledger__record", { id: "bob's" }))).toBe("bob's");
  const calling = there(ada).call("ledger__record", { id: "asked" });
  const approval = await inbox.next();
  expect(approval.why).toContain("the guardian is suspended");
  await inbox.approve(approval);
  await calling;
  expect(runs()).toEqual(["good", "bob's", "asked"]);
  await expect.poll(() => auditOf(running, "action=approval.review&outcome=forbidden")).toHaveLength(3);

  const node = await mount(running, "box", {
    nodeFields: { timeout: 2 },
    box: devBox({ settings: slow.settings }),
    args: ["--auto"],
  });
  expect((await running.call("box__shell", node.risky("reviewed"))).isError).toBe(false);
  const refused = await Promise.all([1, 2, 3].map((n) => running.call("box__shell", node.risky(`bad${n}`))));
  expect(refused.map(textOf)).toEqual(Array(3).fill("The guardian denied this: Scripted."));
  const referred = running.call("box__shell", { command: "echo referred >> runs; sleep 30" });
  await inbox.approve(await inbox.next());
  expect((await referred).code).toBe("timeout");
  expect(node.runs()).toEqual(["reviewed", "referred"]);
});
