import { describe, expect, test } from "vitest";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { cluster, redisTest } from "./cluster-harness.ts";
import {
  ADMIN_TOKEN,
  CLIENT_KINDS,
  client,
  fixture,
  home,
  isAlive,
  openWire,
  reference,
  textOf,
  toolyard,
  until,
} from "./harness.ts";
import { inboxOf } from "./hub-harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";
import { ERAS, showcase } from "./pairings.ts";
import { taskClient, taskWire } from "./tasks-harness.ts";
import { issue, member } from "./team-harness.ts";

const plain = fixture("plain");
const ACCEPT = { action: "accept", content: { name: "Ada" } };

test.each(ERAS)(
  "every client runs a task on a %s server that has none, and answers its questions",
  async (era) => {
    const servers = { all: await showcase("all", { era }), slow: fixture("slow") };
    const running = await toolyard({ servers });

    async function use(kind) {
      const run = await taskClient(kind, `${running.url}/mcp`, () => ACCEPT);
      const [slept, asked] = await Promise.all([
        run("slow__sleep", { ms: 2200, id: kind }),
        run("all__ask", { kinds: ["form", "form"] }),
      ]);
      expect([slept.isTask, textOf(slept.result)]).toEqual([true, kind]);
      expect(JSON.parse(textOf(asked.result))).toMatchObject([ACCEPT, ACCEPT]);
    }
    await Promise.all(CLIENT_KINDS.map(use));
  },
);

test("every client runs the tasks of a server of each era, as tasks of its own or as plain calls", async () => {
  const running = await toolyard({
    servers: { all: reference("everything"), modern: fixture("task-server") },
  });
  const url = `${running.url}/mcp?discovery=eager`;
  const answer = ({ requestedSchema: { properties } }) => ({
    action: "accept",
    content: properties.interpretation ? { interpretation: "snake" } : { confirm: true },
  });

  async function asTasks(kind) {
    const run = await taskClient(kind, url, answer);
    const ran = await Promise.all([
      run("all__simulate-research-query", { topic: "python", ambiguous: true }),
      run("modern__confirm_delete", { filename: "a.txt" }),
    ]);
    expect(ran.map(({ isTask, result }) => [isTask, textOf(result)])).toEqual([
      [true, expect.stringContaining("python (snake)")],
      [true, expect.stringContaining("a.txt")],
    ]);
  }
  async function asPlainCall(kind) {
    const sdk = await client(kind, url);
    await sdk.listTools();
    const result = await sdk.callTool({ name: "all__simulate-research-query", arguments: { topic: kind } });
    expect(textOf(result)).toContain(`Research Report: ${kind}`);
  }
  await Promise.all([...CLIENT_KINDS.map(asTasks), ...CLIENT_KINDS.map(asPlainCall)]);
});

describe.each(ERAS)("a %s task", (era) => {
  test("keeps its conversation's connection, is its token's alone, and can be cancelled", async () => {
    const running = await toolyard({ servers: { plain }, settings: { profiles: { default: {} } } });
    const ada = await member(running, "ada");
    const url = `${running.url}/mcp`;
    const wire = await taskWire(era, url, { token: ada.token });
    const pid = Number(textOf(await quickly(wire, "plain__pid")));
    const gate = gated();

    const taskId = await wire.start("plain__wait", gate.args);
    expect(await gate.started()).toBe(pid);
    for (const token of [ADMIN_TOKEN, (await issue(running, { user: "ada" })).token])
      expect(
        (await (await taskWire(era, url, { token })).request("tasks/cancel", { taskId })).error.code,
      ).toBe(-32602);
    expect(await wire.get(taskId)).toMatchObject({ status: "working" });
    await wire.result("tasks/cancel", { taskId });
    expect(await wire.get(taskId)).toMatchObject({ status: "cancelled" });
    expect(await jobsAt(running, ada.token).get(taskId)).toMatchObject({ status: "cancelled" });
  });

  test("waits for approval under its route's profile, outlasts a restart, and keeps to a budget", async () => {
    const file = scratch();
    const ledger = fixture("ledger", { args: [file("starts"), file("ledger")] });
    const profiles = { careful: { approval: { "ledger/*": "prompt" }, max_result_tokens: 500 } };
    const first = await toolyard({ servers: { ledger }, settings: { profiles } });
    const id = "x".repeat(5000);
    const before = await taskWire(era, `${first.url}/mcp/profiles/careful`);
    const taskId = await before.start("tool_call", { name: "ledger__record", arguments: { id } });
    await expect
      .poll(async () => (await before.get(taskId)).statusMessage)
      .toContain("It waits for approval");

    const second = await restarted(first);
    await inboxOf(second).approve(await inboxOf(second).next());
    const after = await taskWire(era, `${second.url}/mcp/profiles/careful`);
    const [handle] = /r_[0-9a-f]{16}/.exec(textOf(await after.resultOf(taskId)));
    expect(textOf(await after.call("tool_result", { handle, offset: 4990 }))).toBe("xxxxxxxxxx");
    expect(linesOf(file("ledger"))).toEqual([id]);
  });

  redisTest(
    "on a worker has its question asked by the next gateway, when the first has stopped",
    async () => {
      const file = scratch();
      const running = await cluster({ servers: { all: await showcase("all") } });
      const [first, second] = running.gateways;
      const before = await taskWire(era, `${first.url}/mcp`);
      const taskId = await (era === "legacy" ? before : await taskWire("legacy", `${first.url}/mcp`)).start(
        "all__ask",
        { logFile: file("runs") },
      );
      await before.reaches(taskId, "input_required");
      await first.stop();

      const after = await taskWire(era, `${second.url}/mcp`);
      if (era === "modern") {
        const [key] = Object.keys((await after.get(taskId)).inputRequests);
        await after.result("tasks/update", { taskId, inputResponses: { [key]: ACCEPT, unknown: {} } });
      }
      const onMessage = ({ id, method }) =>
        method === "elicitation/create" && after.post({ id, result: ACCEPT });
      const result = await (era === "modern"
        ? after.resultOf(taskId)
        : after.result("tasks/result", { taskId }, { onMessage }));
      expect(JSON.parse(textOf(result))).toEqual([ACCEPT]);
      expect(linesOf(file("runs"))).toHaveLength(1);
    },
  );
});

/** On a busy machine, a modern client's call can take long enough to become a task. */
function quickly(wire, name, args) {
  return until(() => wire.call(name, args).then((result) => result.content && result), "a quick call");
}

async function restarted(running) {
  if (!running.gateways?.[1]) {
    await running.stop();
    return toolyard({ home: running.home });
  }
  await Promise.all(running.gateways.map((gateway) => gateway.stop()));
  await running.addGateway();
  return running;
}

test("2025-11-25: tools are offered as tasks to a client that knows them, and a task ends as its call would", async () => {
  const running = await toolyard({ servers: { plain } });
  const url = `${running.url}/mcp`;
  const wire = await taskWire("legacy", url, { capabilities: { tasks: {} } });

  expect(wire.initializeResult.capabilities.tasks).toEqual({
    list: {},
    cancel: {},
    requests: { tools: { call: {} } },
  });
  expect((await wire.tools())[0].execution).toEqual({ taskSupport: "optional" });
  expect((await (await openWire("legacy", url)).tools())[0].execution).toBeUndefined();

  const failing = await wire.start("plain__fail");
  expect(await wire.resultOf(failing)).toMatchObject({
    isError: true,
    _meta: { "io.modelcontextprotocol/related-task": { taskId: failing } },
  });
  expect(await wire.get(failing)).toMatchObject({ status: "failed", ttl: expect.any(Number) });
  expect((await wire.request("tasks/cancel", { taskId: failing })).error.code).toBe(-32602);
  const script = await wire.start("tool_script", { code: "return (await tools.plain.echo({ a: 1 })).a" });
  expect(textOf(await wire.resultOf(script))).toBe("1");
  const crashing = await wire.start("plain__crash");
  expect((await wire.resultOf(crashing))._meta["toolyard/failure"]).toBe("outcome_unknown");
  expect((await wire.request("tools/call", { name: "plain__none", task: {} })).error.message).toContain(
    "Unknown tool",
  );

  await jobsAt(running).submit("plain__echo");
  expect((await wire.result("tasks/list")).tasks.map(({ taskId }) => taskId)).toEqual([
    crashing,
    script,
    failing,
  ]);
  expect((await wire.request("tasks/list", { cursor: "made up" })).error.code).toBe(-32602);
});

test("2026-07-28: a quick call is no task, and one whose client leaves first is stopped", async () => {
  const running = await toolyard({ servers: { plain: { ...plain, isolation: "fresh" } } });
  const wire = await taskWire("modern", `${running.url}/mcp`);
  const jobs = jobsAt(running);

  const quick = await quickly(wire, "plain__echo", { a: 1 });
  expect([quick.resultType, textOf(quick)]).toEqual(["complete", '{"a":1}']);
  const gate = gated();
  const leaving = new AbortController();
  const calling = wire.call("plain__wait", gate.args, { signal: leaving.signal }).catch(() => undefined);
  const pid = await gate.started();
  leaving.abort();
  // On a slow machine the task is made first, and then it is the client's to cancel.
  const created = await calling;
  if (created) await wire.result("tasks/cancel", { taskId: created.taskId });
  await until(() => !isAlive(pid), "the call to stop");
  expect((await jobs.list("?tool=plain__wait")).jobs).toMatchObject([{ status: "cancelled" }]);
});

test("a job's owner answers its server's question through the API or the command line, and nobody else can", async () => {
  const running = await toolyard({
    servers: { all: await showcase("all") },
    settings: { profiles: { default: {} } },
  });
  const ada = await member(running, "ada");
  const jobs = jobsAt(running, ada.token);
  const id = await jobs.submit("all__ask", { kinds: ["form", "form"] });
  const asked = (not) =>
    until(async () => (await jobs.get(id)).questions?.find((one) => one.id !== not), "a question");

  const first = await asked();
  expect(first).toMatchObject({ method: "elicitation/create", params: { message: "Who is there?" } });
  const answer = (who) => who.api("POST", `/jobs/${id}/questions/${first.id}`, { action: "decline" });
  expect([(await answer(running)).status, (await answer(ada)).status, (await answer(ada)).status]).toEqual([
    403, 204, 404,
  ]);

  await asked(first.id);
  const user = home({ env: { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: ada.token } });
  const waiting = user.start(["job", "wait", id]);
  await waiting.printed(
    /The server asks: Who is there\?\nAnswer with: toolyard job answer \w+ --question \w+/,
  );
  expect(await user.run(["job", "answer", id, "name=Ada"])).toMatchObject({ code: 0 });
  await waiting.exited;
  expect(JSON.parse(waiting.stdout)).toEqual([{ action: "decline" }, ACCEPT]);
});
