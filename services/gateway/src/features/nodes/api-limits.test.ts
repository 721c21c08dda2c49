import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { deferred } from "@toolyard/base";
import { HUB_HEADER, keepDialling, PROTOCOL, parseHubHeader, referralResult, Tunnel } from "@toolyard/tunnel";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { aroundDeadline, stopClock, stopDate } from "../../../../../test/fixtures/clock.mjs";
import { inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { requestArrivedAt, toolServer } from "../../../../../test/fixtures/held.mjs";
import { listen } from "../../../../../test/fixtures/loopback.mjs";
import { entriesOf } from "../../../../../test/support/store-entries.mjs";
import { createNodeStore, nodesIn } from "./node-store.ts";

/** A hub with the reverse node "box", whose program is `node`. It has yet to dial. */
async function hubOf(node) {
  const hub = await inProcessGateway();
  const url = `${await hub.listen()}/tunnel/box`;
  const { token } = (await hub.api("POST", "/nodes", { id: "box" })).body;
  const server = createServer(node.handle);
  return { ...hub, url, token, onStream: (stream) => server.emit("connection", stream) };
}

async function mounted(node) {
  const { api, url, token, onStream } = await hubOf(node);
  const ready = deferred();
  onTestFinished(keepDialling({ url, token, onStream, onReady: ready.resolve, onFailure() {} }).close);
  await ready.promise;
  return { api, call: (tool, args) => api("POST", `/tools/box__${tool}/call`, { arguments: args }) };
}

test("a member has 20 nodes of their own, and there are 1,000 in all", async () => {
  const { api, member, store, sealer, settings } = await inProcessGateway();
  const ada = await member("ada");
  await ada("POST", "/nodes", { id: "first" });
  const stored = nodesIn(store, sealer);
  const [first] = await stored.all("all", "");
  async function fillTo(count) {
    for (let at = await stored.count("all", ""); at < count; at++)
      await stored.add({ ...first, id: `n${at}`, key: `k${at}` });
  }
  await fillTo(19);

  expect((await ada("POST", "/nodes", { id: "last" })).status).toBe(201);
  expect(await ada("POST", "/nodes", { id: "more" })).toEqual(refusal(409, "20 nodes"));
  expect((await api("POST", "/nodes", { id: "given", owner: "ada" })).status).toBe(201);

  const nodes = createNodeStore({ store, sealer, settings });
  await fillTo(999);
  await nodes.add({ ...first, key: "last" }, true);
  await expect(nodes.add(first, true)).rejects.toMatchObject({
    status: 409,
    message: expect.stringContaining("1000 nodes"),
  });
});

test("a node has 2 tunnels open, and opens 30 in a minute", async () => {
  const { url, token, onStream, store } = await hubOf(toolServer());
  const pass = stopDate();
  function dial() {
    const socket = new WebSocket(url, PROTOCOL, { headers: { authorization: `Bearer ${token}` } });
    return new Promise((resolve, reject) => {
      socket.on("error", reject).on("unexpected-response", (_request, reply) => resolve(json(reply)));
      socket.on("open", () => resolve(new Tunnel(socket, { onStream })));
    });
  }
  async function dialAndLeave() {
    const tunnel = await dial();
    await tunnel.ready;
    tunnel.announce("leaving");
    while ((await entriesOf(store, "node-at:")).length > 0) await sleep(5);
    return tunnel;
  }

  const [oldest, second] = [await dialAndLeave(), await dialAndLeave()];
  expect([oldest.isOpen, second.isOpen]).toEqual([true, true]);
  await dialAndLeave();
  expect([(await oldest.ended).reason, second.isOpen]).toEqual(["the node has connected twice since", true]);

  const [{ key }] = await entriesOf(store, "tunnels-opened:");
  for (let count = 3; count < 29; count++) await store.increment(key, 1);
  expect(await dial()).toBeInstanceOf(Tunnel);
  await pass(59_999);
  expect(await dial()).toMatchObject({
    status: 429,
    detail: expect.stringContaining("30 tunnels a minute"),
  });
  await pass(1);
  expect(await dial()).toBeInstanceOf(Tunnel);
});

test("a reverse node's message is bounded as a request's body is", async () => {
  // The envelope and an empty result are 2 levels deep, and have 7 objects, arrays and keys.
  const { call } = await mounted(
    toolServer(({ bytes, levels, parts }, { envelope }) => {
      const result = (more) => `{"content":[]${more}}`;
      if (bytes) return result(" ".repeat(bytes - envelope(result("")).length));
      if (levels) return result(`,"a":${"[".repeat(levels - 2)}${"]".repeat(levels - 2)}`);
      return result(',"a":[]'.repeat(parts - 5));
    }),
  );

  for (const [what, most, words] of [
    ["bytes", 16 * 2 ** 20, "16 MiB"],
    ["levels", 200, "200 levels"],
    ["parts", 100_000, "100000 values"],
  ]) {
    expect((await call("work", { [what]: most })).status).toBe(200);
    expect(await call("work", { [what]: most + 1 })).toEqual(refusal(502, words));
  }
});

test("a reverse node's list has 2 MiB, and past that the last good one stays", async () => {
  const node = toolServer();
  const { api } = await mounted(node);
  async function list(name, bytes) {
    const tools = (padding) => [{ name, inputSchema: { type: "object" }, padding }];
    node.tools = tools("x".repeat(bytes - JSON.stringify(tools("")).length));
    const { error } = (await api("POST", "/nodes/box/test")).body;
    return [error, (await api("GET", "/tools")).body.tools.map((tool) => tool.name)];
  }

  expect(await list("fits", 2 * 2 ** 20)).toEqual([undefined, ["box__fits"]]);
  expect(await list("over", 2 * 2 ** 20 + 1)).toEqual([expect.stringContaining("2 MiB"), ["box__fits"]]);
});

test("a call to a node has 600 s", async () => {
  const node = toolServer();
  const { call } = await mounted(node);

  const [early, late] = await aroundDeadline(600_000, stopClock(), () => node.held(() => call("wait")));

  expect([early.status, late]).toEqual([200, refusal(504, "600 s")]);
});

test("a call is sent with 50 approvals, and may not ask for another", async () => {
  let approvedCount = 0;
  const { api, call } = await mounted(
    toolServer((_args, { headers }) => {
      const context = parseHubHeader(headers[HUB_HEADER]);
      approvedCount = context.approved.length;
      return referralResult({ digest: `step${approvedCount}`, why: "it is risky" }, context);
    }),
  );
  const replies = [];
  void call("work").then((outcome) => replies.push(outcome));

  while (replies.length === 0) {
    await sleep(5);
    for (const { id } of (await api("GET", "/approvals")).body.approvals)
      await api("POST", `/approvals/${id}/approve`, {});
  }

  expect([approvedCount, ...replies]).toEqual([50, refusal(403, "more than 50")]);
});

test("32 sign-in callbacks pass through the hub at once, for 60 s each", async () => {
  const waiting = [];
  const node = await listen((request, response) =>
    request.url.includes("state=") ? waiting.push(response) : response.writeHead(503).end(),
  );
  const hub = await inProcessGateway({ settings: { nodes: { box: { url: node.url, token: "token" } } } });
  const url = `${await hub.listen()}/node/box/oauth/callback?state=s`;
  const callBack = () =>
    fetch(url).then(
      async (reply) => [reply.status, await reply.text()],
      () => "cut off",
    );
  const answer = (response) => response.end("done");

  const calls = Array.from({ length: 32 }, callBack);
  while (waiting.length < 32) await once(node.server, "request");
  expect(await callBack()).toEqual([429, expect.stringContaining("32 sign-ins")]);
  waiting.forEach(answer);
  expect(await Promise.all(calls)).toEqual(Array(32).fill([200, "done"]));

  expect(await aroundDeadline(60_000, stopClock(), () => requestArrivedAt(node, callBack, answer))).toEqual([
    [200, "done"],
    "cut off",
  ]);
});
