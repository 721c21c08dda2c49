import { existsSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { startCuttingProxy } from "../support/cutting-proxy.mjs";
import { openResumableWire } from "../support/resumable-wire.mjs";
import { makeSlowCalls, slowServers } from "../support/slow-calls.mjs";
import { cluster, redisTest } from "./cluster-harness.ts";
import { CLIENT_TOKEN, client, fixture, home, textOf, toolyard, until } from "./harness.ts";
import { toolyardWithShowcase } from "./pairings.ts";
import { issue } from "./team-harness.ts";

const CROSS_REPLICA = { tags: ["cross-replica"] };
const servers = { plain: fixture("plain") };
const callOf = (name, args) => ({
  id: 7,
  method: "tools/call",
  params: { name, arguments: args, _meta: { progressToken: 1 } },
});

/** Starts a call, and cuts its stream after the priming event. */
async function startAndCut(wire, call) {
  const stream = await wire.stream(call);
  const { id } = await stream.next();
  stream.cut();
  return id;
}

async function cuttingProxy(url, share) {
  const proxy = await startCuttingProxy(url, { share });
  onTestFinished(proxy.close);
  return proxy;
}

test(
  "behind a proxy that cuts streams, each call runs once and gives all that it sent once",
  CROSS_REPLICA,
  async () => {
    const ledger = scratch()("ledger");
    const proxy = await cuttingProxy((await toolyard({ servers: slowServers(ledger) })).url, 0.3);

    const calls = await makeSlowCalls(proxy.url, { count: 24, atOnce: 24 });

    expect(calls).toEqual(
      calls.map(({ id, progress }) => ({
        id,
        text: id,
        responses: 1,
        progress: progress && [1, 2, 3, 4, 5],
      })),
    );
    expect(linesOf(ledger).sort()).toEqual(calls.map(({ id }) => id).sort());
    expect(proxy.counts.resumptions).toBeGreaterThan(5);
  },
);

test("a question that was missed is asked on the resumed stream", CROSS_REPLICA, async () => {
  const { mcp } = await toolyardWithShowcase({});
  const wire = await openResumableWire(mcp, { capabilities: { elicitation: {} } });
  const resumed = await wire.resume(await startAndCut(wire, callOf("show__ask")));

  await resumed.next();
  const { message: question } = await resumed.next();
  await wire.post({ id: question.id, result: { action: "decline" } });

  expect(question.method).toBe("elicitation/create");
  expect(textOf((await resumed.messages())[0].result)).toContain("decline");
});

test(
  "a cancellation, the session's end and a revoked token each end a resumable call",
  CROSS_REPLICA,
  async () => {
    const running = await toolyardWithShowcase({ transport: "http" });
    const file = scratch();
    const revoke = (_wire, id) => running.api("DELETE", `/tokens/${id}`);
    const ways = {
      cancel: (wire) => wire.post({ method: "notifications/cancelled", params: { requestId: 7 } }),
      end: (wire) => wire.end(),
      revoke,
      "revoke-while-connected": revoke,
    };

    for (const [name, stop] of Object.entries(ways)) {
      const { token, id } = await issue(running, {});
      const wire = await openResumableWire(running.mcp, { token });
      const stream = await wire.stream(callOf("show__hang", { logFile: file(name) }));
      await stream.next();
      const resumed = await wire.resume((await stream.next()).id);
      if (name !== "revoke-while-connected") resumed.cut();
      await stop(wire, id);

      // The poll gives up well before the grace period ends.
      await expect.poll(() => existsSync(file(name)), { message: name }).toBe(true);
    }
  },
);

test("toolyard stdio resumes for its client", async () => {
  const ledger = scratch()("ledger");
  const proxy = await cuttingProxy((await toolyard({ servers: slowServers(ledger) })).url, 0.5);
  const ids = ["a", "b", "c", "d", "e", "f"];
  const input = [
    { id: 0, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {} } },
    ...ids.map((id) => ({ ...callOf("slow__work", { id, steps: 5, stepMs: 100 }), id })),
  ]
    .map((message) => JSON.stringify({ jsonrpc: "2.0", ...message }))
    .join("\n");

  const { stdout } = await home().run(["stdio", "--url", proxy.url, "--token", CLIENT_TOKEN], { input });

  const messages = stdout
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => JSON.parse(line));
  expect(messages.flatMap(({ result }) => (result ? textOf(result) : [])).sort()).toEqual(ids);
  expect(messages.filter(({ method }) => method)).toHaveLength(ids.length * 5);
  expect(linesOf(ledger).sort()).toEqual(ids);
  expect(proxy.counts.resumptions).toBeGreaterThan(0);
});

redisTest("a client whose replica was killed is told that the outcome is unknown", async () => {
  const running = await cluster({ servers }, { gateways: 1, workers: 1 });
  const [owner] = running.gateways;
  const started = scratch()("started");
  const connected = await client("SDK 1", `${running.url}/mcp`);
  let hasProgress = false;
  const onprogress = () => {
    hasProgress = true;
  };
  const result = connected.callTool({ name: "plain__wait", arguments: { started } }, undefined, {
    onprogress,
  });
  await until(() => hasProgress);
  await running.addGateway();

  await running.remove(owner, "SIGKILL");

  expect(await result).toMatchObject({ isError: true, _meta: { "toolyard/failure": "outcome_unknown" } });
  expect(linesOf(started)).toHaveLength(1);
});

redisTest(
  "a call outlives the shutdown of a replica that relays it, and is delivered by one that drains",
  async () => {
    const running = await cluster({ servers }, { gateways: 3, workers: 1 });
    const [owner, first, second] = running.gateways;
    const gate = scratch()("gate");
    const wire = await openResumableWire(`${owner.url}/mcp`);
    const id = await startAndCut(wire, callOf("plain__wait", { gate }));
    const relayed = await wire.resume(id, `${first.url}/mcp`);

    await running.remove(first);
    const resumed = await wire.resume((await relayed.rest()).at(-1).id, `${second.url}/mcp`);
    const stopped = running.remove(owner);
    await until(() => owner.stderr.includes("stopping"));
    writeFileSync(gate, "");

    expect(textOf((await resumed.messages()).at(-1).result)).toBe("done");
    await stopped;
  },
);
