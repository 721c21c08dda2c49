import { expect, test } from "vitest";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { apiClient } from "../support/api-client.mjs";
import { CLIENT_KINDS, client, fixture, openWire, textOf, toolyard, until } from "./harness.ts";
import { auditOf, inboxOf } from "./hub-harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { member } from "./team-harness.ts";

async function marked(reply_after) {
  const file = scratch();
  const ledger = fixture("ledger", { args: [file("starts"), file("ledger")] });
  const settings = {
    profiles: { default: { approval: { "ledger/*": "prompt" } } },
    approvals: { reply_after },
  };
  const running = await toolyard({ servers: { ledger, plain: fixture("plain") }, settings });
  const ada = await member(running, "ada");
  const connect = (kind) => client(kind, `${running.url}/mcp`, { token: ada.token });
  return { running, ada, connect, ledger, inbox: inboxOf(running), runs: () => linesOf(file("ledger")) };
}

const record = (id) => ({ name: "ledger__record", arguments: { id, ms: 0 } });
const isPending = (result) => result._meta?.["toolyard/failure"] === "pending";
const collected = (sdk, call) =>
  until(() => sdk.callTool(call).then((result) => !isPending(result) && result), "the outcome");

test("every client is told that its call waits, and collects the outcome by making the call again", async () => {
  const { running, connect, inbox, runs } = await marked(0.5);
  for (const kind of CLIENT_KINDS) {
    const sdk = await connect(kind);
    const told = await sdk.callTool(record(kind));
    const approval = await inbox.next();
    expect(told.isError).toBe(true);
    expect(textOf(told)).toMatch(
      new RegExp(`^Waiting for approval ${approval.id}.*make the same call again`, "s"),
    );
    expect(await sdk.callTool({ name: "ledger__record", arguments: { ms: 0, id: kind } })).toEqual(told);
    expect(await inbox.list()).toHaveLength(1);

    await inbox.approve(approval);
    await until(() => runs().includes(kind), "the call to run by itself");
    expect(textOf(await collected(sdk, record(kind)))).toBe(kind);

    // Once it has been collected, the same call is a new one.
    expect(isPending(await sdk.callTool(record(kind)))).toBe(true);
    await inbox.deny(await inbox.next(), "Once is enough");
    expect(textOf(await collected(sdk, record(kind)))).toContain("Once is enough");
  }
  expect(runs()).toEqual(CLIENT_KINDS);
  await expect
    .poll(async () => (await auditOf(running, "action=tools/call")).map(({ outcome }) => outcome).sort())
    .toEqual([...Array(3).fill("forbidden"), ...Array(3).fill("ok")]);
});

test("a call that is cancelled on purpose is withdrawn, before it is detached, while it is collected, or as a job", async () => {
  const { running, ada, connect, inbox, runs } = await marked(2);
  const sdk = await connect("SDK 1");
  async function cancelled(call, isWaiting) {
    const stop = new AbortController();
    const calling = sdk.callTool(call, undefined, { signal: stop.signal }).catch(() => {});
    await isWaiting();
    stop.abort("The user pressed Escape");
    await calling;
  }
  const withdrawn = () =>
    until(async () => (await inbox.list()).length === 0, "the approval to be withdrawn");

  await cancelled(record("a"), inbox.next);
  await withdrawn();
  await sdk.callTool(record("b"));
  await cancelled(record("b"), () => sdk.callTool({ name: "plain__echo" }));
  await withdrawn();
  const [, job] = /the job (\w+)/.exec(textOf(await sdk.callTool(record("c"))));
  expect(await jobsAt(running, ada.token).get(job)).toMatchObject({
    waitingReason: "It waits for approval.",
    approval: (await inbox.next()).id,
  });
  await jobsAt(running, ada.token).cancel(job);
  await withdrawn();
  await expect(sdk.callTool(record("c")).then(textOf, ({ message }) => message)).resolves.toContain(
    "was cancelled",
  );
  expect([runs(), await inbox.list()]).toEqual([[], []]);
});

test("a repeat of a call whose job has been deleted is not run", async () => {
  const { running, ada, connect, inbox, runs } = await marked(0.5);
  const sdk = await connect("SDK 1");
  const [, job] = /the job (\w+)/.exec(textOf(await sdk.callTool(record("a"))));
  await inbox.approve(await inbox.next());
  await jobsAt(running, ada.token).ended(job);
  await ada.api("DELETE", `/jobs/${job}`);
  expect((await sdk.callTool(record("a")))._meta["toolyard/failure"]).toBe("outcome_unknown");
  expect([runs(), await inbox.list()]).toEqual([["a"], []]);
});

test.each([
  ["call", {}],
  ["task", { task: {} }],
])("a waiting %s does not run once its conversation's state has ended", async (_, asked) => {
  const { running, ada, inbox, runs } = await marked(0.5);
  const jobs = jobsAt(running, ada.token);
  const wire = await openWire("legacy", `${running.url}/mcp`, { token: ada.token });
  const first = until(() => wire.result("tools/call", record("state")).then((result) => !isPending(result)));
  await inbox.approve(await inbox.next());
  await first;
  await wire.result("tools/call", { ...record("late"), ...asked });
  const [{ id }] = (await jobs.list()).jobs;
  const request = await inbox.next();
  await wire.end();
  await inbox.approve(request);
  expect([(await jobs.ended(id)).problem?.code, runs()]).toEqual(["state_lost", ["state"]]);
});

test("a job's approval does not hold for a server that has changed meanwhile", async () => {
  const { running, ada, inbox, runs, ledger } = await marked(60);
  const jobs = jobsAt(running, ada.token);
  const id = await jobs.submit("ledger__record", { id: "a", ms: 0 });
  const request = await inbox.next();
  running.home.writeServers({ ledger: { ...ledger, env: { STAGE: "production" } }, other: fixture("plain") });
  for (const gateway of running.gateways)
    await until(async () => (await apiClient(gateway.url).toolNames()).includes("other__pid"), "the change");
  await inbox.approve(request);
  expect([(await jobs.ended(id)).problem?.detail, runs()]).toEqual([
    expect.stringContaining("was changed"),
    [],
  ]);
});

test.each(["SDK 1", "SDK 2 legacy"])(
  "a request stays in the inbox when its %s client times out first",
  async (kind) => {
    const { running, ada, connect, inbox, runs } = await marked(60);
    const sdk = await connect(kind);
    const options = { timeout: 1500 };
    const impatient = () =>
      kind === "SDK 1"
        ? sdk.callTool(record("late"), undefined, options)
        : sdk.callTool(record("late"), options);

    await expect(impatient()).rejects.toThrow(/timed out/);
    await until(
      async () => (await jobsAt(running, ada.token).list()).jobs.length,
      "the call to become a job",
    );
    await expect(impatient()).rejects.toThrow(/timed out/);
    expect(await inbox.list("all")).toMatchObject([{ status: "pending" }]);
    await inbox.approve(await inbox.next());
    expect([textOf(await sdk.callTool(record("late"))), runs()]).toEqual(["late", ["late"]]);
  },
);

test("a script goes on through its approvals, and no call of it runs twice", async () => {
  const { connect, inbox, runs } = await marked(0.5);
  const sdk = await connect("SDK 2 modern");
  const script = {
    name: "tool_script",
    arguments: { code: 'for (const id of ["a", "b"]) await tools.ledger.record({ id });\nreturn "both"' },
  };

  for (const id of ["a", "b"]) {
    await until(
      async () => isPending(await sdk.callTool(script)) && (await inbox.list())[0]?.arguments.id === id,
      "its approval",
    );
    await inbox.approve(await inbox.next());
  }
  expect([textOf(await collected(sdk, script)), runs()]).toEqual(["both", ["a", "b"]]);
});
