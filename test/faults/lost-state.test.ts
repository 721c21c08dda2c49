import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cluster, redisTest } from "../e2e/cluster-harness.ts";
import { metricOf, STATE_LOST, startConversation, stateful } from "../e2e/conversation-harness.ts";
import { isAlive, textOf, toolyard, until } from "../e2e/harness.ts";
import { member, OPEN } from "../e2e/team-harness.ts";
import { pidsIn, scratch } from "../fixtures/scratch.mjs";

const ended = (pid) => expect.poll(() => isAlive(pid)).toBe(false);

async function expectLostOnce(conversation) {
  const refusal = await conversation.call("set", { value: "never" });
  expect(refusal).toMatchObject(STATE_LOST);
  expect(textOf(refusal)).toContain("This call was not run");
  expect(await conversation.say("get")).toBe("null");
}

test("after a crash the next call is refused once, unless only read-only tools had run", async () => {
  const running = await toolyard({ servers: { s: stateful({ spares: 0 }) } });
  const [writer, reader] = [await startConversation(running), await startConversation(running)];
  for (const pid of [await writer.set("gone"), Number(await reader.say("pid"))]) process.kill(pid, "SIGKILL");
  await expect.poll(() => metricOf(running, "conversation_connections")).toBe(0);

  expect(await reader.say("get")).toBe("null");
  // A client may read a resource unasked, and the model must still be told.
  const read = () => writer.wire.request("resources/read", { uri: "state://now" });
  expect((await read()).error.data).toEqual({ failure: "state_lost" });
  expect((await read()).result.contents[0].text).toBe("null");
  await expectLostOnce(writer);
});

test("a restart of the gateway, and an edit of the server, are each reported once", async () => {
  const first = await toolyard({ servers: { s: stateful() } });
  const session = await startConversation(first);
  await session.set("gone");
  await (await startConversation(first, { era: "modern" })).set("gone");
  await first.stop("SIGKILL");

  const second = await toolyard({ home: first.home });
  await expectLostOnce(await startConversation(second, { session: session.wire.headers["mcp-session-id"] }));
  const modern = await startConversation(second, { era: "modern" });
  await expectLostOnce(modern);
  const pid = await modern.set("gone too");
  second.home.writeServers({ s: stateful({ env: { EDITED: "yes" } }) });
  await ended(pid);
  await expectLostOnce(modern);
});

redisTest("a dead worker costs a conversation one refusal, and a dead gateway nothing", async () => {
  const running = await cluster({ servers: { s: stateful() } }, { workers: 1 });
  const [writer, reader] = [await startConversation(running), await startConversation(running)];
  await writer.set("kept");
  await reader.say("pid");

  await running.remove(running.gateways[0], "SIGKILL");
  expect(await writer.say("get")).toBe("kept");
  await running.remove(running.workers[0], "SIGKILL");
  await running.addWorker();
  expect(await reader.say("get")).toBe("null");
  await expectLostOnce(writer);
});

test("idle_timeout closes only what has run nothing but read-only tools, and session_timeout the rest", async () => {
  const running = await toolyard({
    servers: { s: stateful({ idle_timeout: 0.3 }) },
    settings: { session_timeout: 5 },
  });
  const [writer, reader] = [
    await startConversation(running, { era: "modern" }),
    await startConversation(running),
  ];
  await reader.say("pid");
  const pid = await writer.set("kept");

  await ended(Number(await reader.say("pid")));
  expect(await writer.say("get")).toBe("kept");
  await ended(pid);
  await expectLostOnce(writer);
});

test("at max_sessions a reader goes first, then the oldest of whoever holds most", async () => {
  const running = await toolyard({
    servers: { s: stateful({ max_sessions: 3 }) },
    settings: OPEN,
    cluster: { workers: 1 },
  });
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  const [hers, oldest, reader] = [
    await startConversation(running, ada),
    await startConversation(running, bob),
    await startConversation(running, bob),
  ];
  await hers.set("ada's");
  await oldest.set("bob's");
  const readers = Number(await reader.say("pid"));

  await (await startConversation(running, bob)).set("bob's second");
  await ended(readers);
  expect(await oldest.say("get")).toBe("bob's");
  // A client that opens a session for each call, and ends none.
  for (let calls = 0; calls < 5; calls++) await (await startConversation(running, bob)).set(calls);
  expect(await hers.say("get")).toBe("ada's");
  await expectLostOnce(oldest);
});

test("a connection that is in a call is never closed for another", async () => {
  const file = scratch();
  const running = await toolyard({ servers: { s: stateful({ max_sessions: 1 }) }, cluster: { workers: 1 } });
  const [busy, late] = [await startConversation(running), await startConversation(running)];
  const waiting = busy.say("wait", { started: file("started"), gate: file("gate") });
  await until(() => pidsIn(file("started")).length > 0);

  expect(await late.call("get")).toMatchObject({ _meta: { "toolyard/failure": "overloaded" } });
  writeFileSync(file("gate"), "");
  expect(await waiting).toBe("done");
  expect(await late.say("get")).toBe("null");
});

test.runIf(process.platform === "linux")(
  "past max_session_memory, whoever holds most loses their oldest",
  async () => {
    const settings = { ...OPEN, max_session_memory: 250 };
    const running = await toolyard({ servers: { s: stateful() }, settings, cluster: { workers: 1 } });
    const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
    const [hers, oldest, newest] = [
      await startConversation(running, ada),
      await startConversation(running, bob),
      await startConversation(running, bob),
    ];
    await hers.set("ada's");
    const pid = Number(await oldest.say("grow", { mebibytes: 140 }));
    const kept = Number(await newest.say("grow", { mebibytes: 140 }));

    await ended(pid);
    expect(await hers.say("get")).toBe("ada's");
    expect(Number(await newest.say("pid"))).toBe(kept);
    await expectLostOnce(oldest);
  },
);

test("after a timeout, a server that answers a ping keeps its state and one that does not is ended", async () => {
  const running = await toolyard({ servers: { s: stateful({ timeout: 3 }) } });
  const mine = await startConversation(running);
  const timedOut = { _meta: { "toolyard/failure": "timeout" } };
  const pid = await mine.set("kept");

  expect(await mine.call("wait")).toMatchObject(timedOut);
  expect(await mine.say("get")).toBe("kept");
  expect(await mine.call("spin")).toMatchObject(timedOut);
  await ended(pid);
  await expectLostOnce(mine);
});
