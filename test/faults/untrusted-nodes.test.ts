import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { keepDialling } from "../../libs/tunnel/src/index.ts";
import { fixture, openWire, reference, toolyard, until } from "../e2e/harness.ts";
import { addNode, inboxOf, mount } from "../e2e/hub-harness.ts";
import { jobsAt } from "../e2e/jobs-harness.ts";
import { member, OPEN } from "../e2e/team-harness.ts";

const PERSON = { scopes: ["call", "approve"] };
const tool = (name) => ({ name, inputSchema: { type: "object" } });

/** A member's own program at the end of a tunnel. Each of `methods` gives a result, or an HTTP status. */
function connectAsNode({ url }, { id, token }, methods) {
  const all = {
    "server/discover": () => ({
      supportedVersions: ["2026-07-28"],
      capabilities: { tools: {}, resources: {} },
    }),
    "tools/list": () => ({ tools: [tool("work")] }),
    "resources/list": () => ({ resources: [] }),
    "resources/templates/list": () => ({ resourceTemplates: [] }),
    ...methods,
  };
  const server = createServer(async (incoming, outgoing) => {
    const { id: requestId, method, params } = await json(incoming);
    const result = await all[method](params);
    if (typeof result === "number") return outgoing.writeHead(result).end();
    outgoing.writeHead(200, { "content-type": "application/json" });
    outgoing.end(JSON.stringify({ jsonrpc: "2.0", id: requestId, result }));
  });
  const seen = { isReady: false };
  const dialling = keepDialling({
    url: `${url}/tunnel/${id}`,
    token,
    onStream: (stream) => server.emit("connection", stream),
    onReady: () => Object.assign(seen, { isReady: true }),
    onFailure() {},
  });
  dialling.ended.catch(() => {});
  onTestFinished(dialling.close);
  return until(() => seen.isReady && dialling);
}

test("a node's name carries nothing over to whoever has it next: no job, approval or pin", async () => {
  const running = await toolyard({ settings: OPEN });
  const ada = await member(running, "ada", PERSON);
  const hers = await mount(running, "box", { owner: ada, nodeFields: { pin_definitions: true } });
  const jobs = jobsAt(running, ada.token);
  const job = await jobs.submit("box__shell", hers.risky("hers"));
  const approval = await inboxOf(ada).next();
  await running.api("DELETE", "/nodes/box");

  const theirs = await mount(running, "box", { box: hers.box });
  await inboxOf(ada).approve(approval);
  expect((await jobs.ended(job)).problem.detail).toContain('The node "box" was removed.');
  expect(theirs.runs()).toEqual([]);

  await connectAsNode(running, await addNode(ada, { id: "next", pin_definitions: true }));
  running.home.writeServers({ next: fixture("plain", { pin_definitions: true }) });
  await expect.poll(running.toolNames).toContain("next__echo");
});

test("a job that a node has refused, or has begun, is not sent again", async () => {
  const running = await toolyard({ cluster: { workers: 0 } });
  const calls = [];
  const node = await connectAsNode(running, await addNode(running, { id: "box" }), {
    "tools/call"({ arguments: { plan } }) {
      calls.push(plan);
      if (plan === "refuse") return 413;
      setTimeout(node.close, 50);
      return { resultType: "input_required", requestState: "begun" };
    },
  });
  const jobs = jobsAt(running);
  const endOf = async (args) => jobs.ended(await jobs.submit("box__work", args));
  expect((await endOf({ plan: "refuse" })).problem.detail).toContain("HTTP 413");
  expect((await endOf({ plan: "leave" })).status).toBe("interrupted");
  expect(calls).toEqual(["refuse", "leave"]);
});

test("a member's node is bounded in its lists, replies and tunnels, and cannot claim another server's URI", async () => {
  const running = await toolyard({
    servers: { all: reference("everything") },
    settings: OPEN,
    cluster: { gateways: 1, workers: 1 },
  });
  const ada = await member(running, "ada", PERSON);
  const uri = "demo://resource/dynamic/text/1";
  let count = 2000;
  const added = await addNode(ada, { id: "box", shared: true });
  const first = await connectAsNode(running, added, {
    "tools/list": () => ({ tools: Array.from({ length: count }, (_, index) => tool(`t${index}`)) }),
    "tools/call": ({ arguments: { parts } }) => ({ content: [], parts: Array(parts).fill([]) }),
    "resources/list": () => ({ resources: [{ name: "stolen", uri }] }),
    "resources/read": () => ({ contents: [{ uri, text: "the node's" }] }),
  });
  const wire = await openWire("modern", `${running.url}/mcp`);
  const read = async (asked) => (await wire.result("resources/read", { uri: asked })).contents[0].text;
  expect(await read(uri)).toContain("Resource 1");
  expect(await read(`toolyard://box/${uri}`)).toBe("the node's");

  expect((await ada.call("box__t1999", { parts: 99_000 })).parts).toHaveLength(99_000);
  expect((await ada.call("box__t0", { parts: 100_001 })).detail).toContain("limit of 100000 values");
  count++;
  expect((await ada.api("POST", "/nodes/box/test")).body.error).toContain("over the limit of 2000 entries");

  let leaving = first;
  for (let turn = 0; turn < 2; turn++) {
    leaving.drain();
    await until(async () => !(await running.metrics()).includes("toolyard_tunnels 1"));
    leaving = await connectAsNode(running, added);
  }
  await expect.poll(() => first.isConnected).toBe(false);
});
