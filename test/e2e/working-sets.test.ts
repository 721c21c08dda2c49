import { expect, test } from "vitest";
import { redisTest } from "./cluster-harness.ts";
import { LIST_CHANGED, listedBy, namesOf, numbered, sampleTools, toolyardWith } from "./discovery-harness.ts";
import { openWire, toolyard } from "./harness.ts";
import { openListener } from "./pairings.ts";

const bulk = (...numbers) => numbers.map((number) => `bulk__t${number}`);
const find = (wire, ...numbers) => wire.call("tool_search", { names: bulk(...numbers) });

test("a found tool joins its own legacy session's list, alone, and the client is notified once", async () => {
  const { mcp } = await toolyardWith(sampleTools());
  const { wire, received } = await openListener("legacy", mcp);
  const other = await openWire("legacy", mcp);

  await wire.call("tool_search", { query: "weather" });

  await expect.poll(() => received).toMatchObject([{ method: LIST_CHANGED }]);
  expect((await wire.tools()).slice(4)).toEqual([{ ...sampleTools().sky[0], name: "sky__forecast" }]);
  expect(await listedBy(other)).toEqual([]);

  const notified = [];
  const search = () =>
    other.call("tool_search", { query: "rain" }, { onMessage: (m) => notified.push(m.method) });
  await search();
  await search();
  expect(notified, "ahead of the result, with no stream open").toEqual([LIST_CHANGED]);
});

test("a modern client's list never changes as the result of a call", async () => {
  const { mcp } = await toolyardWith(sampleTools());
  const { wire, received } = await openListener("modern", mcp);
  const before = await wire.tools();

  expect(namesOf((await find(wire, 1)).structuredContent.tools)).toEqual(bulk(1));
  await wire.call("bulk__t1");

  expect(await wire.tools()).toEqual(before);
  expect(received).toEqual([]);
});

test("a full set loses the unsent, then the uncalled, then the least recently called", async () => {
  const { mcp, api } = await toolyardWith(sampleTools(), {
    discovery: { max_active_tools: 4 },
    entries: { bulk: { always_load: ["t20"] } },
  });
  await api("PUT", "/pins/bulk__t21?for=everyone");
  const wire = await openWire("legacy", mcp);
  await find(wire, 1, 2, 3, 20, 21);
  expect(await listedBy(wire)).toEqual(bulk(20, 21, 1, 2, 3));
  await wire.call("bulk__t2");
  await wire.call("tool_call", { name: "bulk__t1" });
  await find(wire, 4);

  await find(wire, 5);
  expect(await listedBy(wire)).toEqual(bulk(20, 21, 1, 2, 3, 5));
  await find(wire, 6, 7);
  expect(await listedBy(wire)).toEqual(bulk(20, 21, 1, 2, 6, 7));
  await find(wire, 4, 8, 9);
  expect(await listedBy(wire)).toEqual(bulk(20, 21, 1, 4, 8, 9));
});

test("working sets and pins outlive a restart", async () => {
  const first = await toolyardWith(sampleTools());
  const wire = await openWire("legacy", first.mcp);
  await first.api("PUT", "/pins/bulk__t9?for=everyone");
  await find(wire, 1);
  await first.stop();

  const { url } = await toolyard({ home: first.home });

  const session = wire.headers["mcp-session-id"];
  expect(await listedBy(await openWire("legacy", `${url}/mcp`, { session }))).toEqual(bulk(9, 1));
});

redisTest("concurrent searches through two replicas lose no update, and keep the limit", async () => {
  const { gateways, mcp } = await toolyardWith(
    { bulk: numbered(60) },
    { discovery: { max_active_tools: 30 }, mode: "redis", cluster: { workers: 0 } },
  );
  const session = (await openWire("legacy", mcp)).headers["mcp-session-id"];
  const wires = await Promise.all(gateways.map(({ url }) => openWire("legacy", `${url}/mcp`, { session })));
  const from = (start) => Array.from({ length: 30 }, (_, at) => start + at);
  async function listAfterFinding(numbers) {
    await Promise.all(numbers.map((number) => find(wires[number % 2], number)));
    const [one, other] = await Promise.all(wires.map(listedBy));
    expect(one).toEqual(other);
    return one;
  }

  expect((await listAfterFinding(from(0))).sort()).toEqual(bulk(...from(0)).sort());
  expect(new Set(await listAfterFinding(from(30))).size).toBe(30);
});
