import { expect, test } from "vitest";
import {
  ADMIN_TOKEN,
  CLIENT_KINDS,
  CLIENT_TOKEN,
  client,
  fixture,
  isAlive,
  openWire,
  textOf,
  toolyard,
} from "../e2e/harness.ts";
import { startUpstreams } from "../fixtures/upstreams.mjs";

/** For each server, the connections that two sessions get when they call in turn: A, B, A, B… */
async function connectionsUnder(isolation, calls) {
  const { servers, names, remote } = await startUpstreams({ isolation });
  const { url, gateways } = await toolyard({ servers });
  const wires = [await openWire("legacy", `${url}/mcp`), await openWire("legacy", `${url}/mcp`)];
  async function connectionsTo(name) {
    const connections = [];
    for (let turn = 0; turn < calls; turn++) {
      const result = await wires[turn % 2].call(`${name}__connection`);
      expect(result.isError, textOf(result)).toBeUndefined();
      connections.push(textOf(result));
    }
    return [name, connections];
  }
  // A modern HTTP server has no connection to keep.
  const seen = await Promise.all(names.filter((name) => name !== "modern-http").map(connectionsTo));
  return { seen, remote, replicas: gateways.length };
}

test("under fresh, no connection serves two calls, and a used one is closed", async () => {
  const { seen, remote, replicas } = await connectionsUnder("fresh", 3);

  for (const [name, connections] of seen) expect(new Set(connections).size, name).toBe(3);
  for (const name of ["legacy-http", "legacy-sse"]) {
    // What is left is a spare for each gateway that was called.
    await expect.poll(() => remote[name].sessions.size).toBeOneOf([1, replicas]);
  }
});

test("under session, each caller keeps a connection of its own", async () => {
  for (const [name, [a, b, ...later]] of (await connectionsUnder("session", 4)).seen) {
    expect(a, name).not.toBe(b);
    expect(later, name).toEqual([a, b]);
  }
});

test("under shared, a process has one connection for all callers", async () => {
  const { seen, replicas } = await connectionsUnder("shared", 8);

  for (const [name, connections] of seen)
    expect(new Set(connections).size, name).toBeLessThanOrEqual(replicas);
});

const servers = { state: fixture("plain", { isolation: "session" }) };

test("P5: A sets 1, B sets 2, and A reads 1, for every kind of client", async () => {
  const { url, call } = await toolyard({ servers });
  async function toolCaller(kind, token) {
    if (kind === "API") return (name, args) => call(name, args, { token });
    const connected = await client(kind, `${url}/mcp`, { token });
    return (name, args = {}) => connected.callTool({ name, arguments: args });
  }

  for (const kind of [...CLIENT_KINDS, "API"]) {
    // With no session, the token tells callers apart.
    const hasSession = kind === "SDK 1" || kind === "SDK 2 legacy";
    const a = await toolCaller(kind, CLIENT_TOKEN);
    const b = await toolCaller(kind, hasSession ? CLIENT_TOKEN : ADMIN_TOKEN);
    await a("state__set", { value: `${kind} 1` });
    await b("state__set", { value: `${kind} 2` });

    expect([textOf(await a("state__get")), textOf(await b("state__get"))]).toEqual([
      `${kind} 1`,
      `${kind} 2`,
    ]);
  }
});

test("P5: one session's end or crash leaves another's state alone", async () => {
  const { url } = await toolyard({ servers });
  const [kept, ended, crashed] = await Promise.all([1, 2, 3].map(() => openWire("legacy", `${url}/mcp`)));
  await kept.call("state__set", { value: 1 });
  await crashed.call("state__set", { value: 3 });
  const pid = Number(textOf(await ended.call("state__pid")));

  await ended.end();
  const crash = await crashed.call("state__crash");

  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(crash._meta["toolyard/failure"]).toBe("outcome_unknown");
  expect((await crashed.call("state__get"))._meta["toolyard/failure"]).toBe("state_lost");
  expect(textOf(await crashed.call("state__get"))).toBe("null");
  expect(textOf(await kept.call("state__get"))).toBe("1");
});
