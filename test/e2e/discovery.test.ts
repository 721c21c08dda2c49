import { expect, test } from "vitest";
import { GATEWAY_SETUPS, mcpCommand, refusal } from "./cli-harness.ts";
import {
  DISCOVERY_TOOLS,
  LIST_CHANGED,
  listedBy,
  namesOf,
  sampleTools,
  toolyardWith,
} from "./discovery-harness.ts";
import { CLIENT_KINDS, CLIENT_TOKEN, client, fixture, openWire, textOf } from "./harness.ts";
import { ERAS, openListener, toolyardWithShowcase } from "./pairings.ts";

const countAt = async (url) => (await (await openWire("modern", url)).tools()).length;

test("tools are deferred above the threshold, unless the URL says otherwise or names a server", async () => {
  const tools = sampleTools();
  const { mcp, api } = await toolyardWith(tools, { entries: { sky: { description: "Weather" } } });
  const { wire, received } = await openListener("legacy", mcp);

  const deferred = await wire.tools();
  expect(namesOf(deferred)).toEqual(DISCOVERY_TOOLS);
  expect(deferred[0].description).toContain("Servers: sky (Weather), bulk.");
  expect(deferred.map(({ annotations }) => annotations)).toMatchObject([
    { readOnlyHint: true },
    { readOnlyHint: false, destructiveHint: true },
    { readOnlyHint: true },
    { readOnlyHint: false, destructiveHint: true },
  ]);
  expect(await countAt(`${mcp}?discovery=eager`)).toBe(25);
  expect(await countAt(`${mcp}/servers/bulk`)).toBe(23);
  await expect(openWire("legacy", `${mcp}?discovery=lazy`)).rejects.toThrow("auto, eager, deferred");

  tools.bulk.pop();
  await api("POST", "/servers/bulk/refresh");
  await expect.poll(() => received).toMatchObject([{ method: LIST_CHANGED }]);
  await expect.poll(async () => (await wire.tools()).length).toBe(24);
  expect(await countAt(`${mcp}?discovery=deferred`)).toBe(DISCOVERY_TOOLS.length);
  expect(textOf(await wire.call("tool_call", { name: "bulk__t0" })), "from the older list").toContain("t0");
});

test("F7: a client that lists once and ignores notifications finds and calls any tool", async () => {
  const { mcp } = await toolyardWith(sampleTools());
  for (const kind of CLIENT_KINDS) {
    const connected = await client(kind, mcp);
    const known = namesOf((await connected.listTools()).tools);
    const call = (name, args) => connected.callTool({ name: known.find((n) => n === name), arguments: args });

    const { tools } = JSON.parse(textOf(await call("tool_search", { query: "wether tomorrow" })));
    expect(tools).toEqual([{ ...sampleTools().sky[0], name: "sky__forecast" }]);
    for (const through of ["tool_call", "tool_call_readonly"]) {
      const result = await call(through, { name: tools[0].name, arguments: { city: "Oslo" } });
      expect(JSON.parse(textOf(result))).toEqual({
        server: "sky",
        tool: "forecast",
        arguments: { city: "Oslo" },
      });
    }
    expect(textOf(await connected.callTool({ name: "bulk__t7" })), "by its own name").toContain("t7");
  }
});

test("a refusal by a discovery tool goes to the model, and reaches no server", async () => {
  const { mcp, calls } = await toolyardWith(sampleTools());
  for (const era of ERAS) {
    const wire = await openWire(era, mcp);
    for (const [name, args, reason] of [
      ["tool_call_readonly", { name: "sky__seed_clouds" }, "not annotated as read-only"],
      ["tool_call_readonly", { name: "tool_call", arguments: { name: "sky__seed_clouds" } }, "Unknown tool"],
      ["tool_call", { name: "sky__forecats" }, 'Did you mean "sky__forecast"?'],
      ["tool_call", { name: "sky__forecast", city: "Oslo" }, '"city"'],
      ["tool_call", { name: "sky__forecast", arguments: '["Oslo"]' }, "must be a JSON object"],
      ["tool_call", { name: "sky__forecast", arguments: "city: Oslo" }, "text that is not JSON"],
      ["tool_call", { name: "other__sky__forecast" }, "Unknown tool"],
      ["tool_search", {}, "Give a query, a server or names."],
      ["tool_search", { query: "rain", limit: 0 }, "limit"],
      ["tool_search", { server: "skyy" }, 'Did you mean "sky"?'],
    ]) {
      const result = await wire.call(name, args);
      expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining(reason)]);
    }
  }
  expect(calls).toEqual([]);
});

test("a tool that is not served is neither counted, found, suggested nor callable", async () => {
  const entries = { sky: { excludeTools: ["seed_clouds"] } };
  const { mcp, api, calls } = await toolyardWith(sampleTools(), { entries });
  const wire = await openWire("legacy", `${mcp}?discovery=deferred`);

  const answers = [
    await wire.call("tool_search", { query: "seed clouds rain" }),
    await wire.call("tool_search", { server: "sky" }),
    await wire.call("tool_search", { names: ["sky__seed_cloud5"] }),
    await wire.call("tool_call", { name: "sky__seed_cloud5" }),
    await api("GET", "/tools/search?q=sky__seed_clouds"),
  ];

  expect(JSON.stringify(answers)).not.toContain("seed_clouds");
  expect(await wire.call("tool_call", { name: "sky__seed_clouds" })).toMatchObject({ isError: true });
  expect((await api("PUT", "/pins/sky__seed_clouds")).status).toBe(404);
  expect(await countAt(mcp)).toBe(24);
  expect(calls).toEqual([]);
});

test.each(ERAS)("a %s server's progress and questions pass through tool_call", async (era) => {
  const { mcp } = await toolyardWithShowcase(
    { era, transport: "http" },
    { settings: { tool_discovery: { mode: "deferred" } } },
  );
  const options = { capabilities: { elicitation: { form: {} } } };
  const answer = { action: "accept", content: { answer: "mine" } };
  const [legacy, modern] = await Promise.all(ERAS.map((kind) => openWire(kind, mcp, options)));
  const through = (name, rest) => ({ name: "tool_call", arguments: { name }, ...rest });

  const received = [];
  await modern.result("tools/call", through("show__work", { _meta: { progressToken: 1 } }), {
    onMessage: ({ params }) => received.push(params.progress),
  });
  expect(received).toEqual([1, 2]);

  const onMessage = ({ id }) => legacy.post({ id, result: answer });
  expect(textOf(await legacy.result("tools/call", through("show__ask"), { onMessage }))).toContain("mine");

  const { inputRequests, requestState } = await modern.result("tools/call", through("show__ask"));
  const retry = { requestState, inputResponses: { [Object.keys(inputRequests)[0]]: answer } };
  // A legacy server's call waits for its answer, and its request state works for no other tool.
  if (era === "modern") {
    const misdirected = await modern.result("tools/call", through("show__seen", retry));
    expect(textOf(misdirected)).toContain("not issued for this tool");
  }
  expect(textOf(await modern.result("tools/call", through("show__ask", retry)))).toContain("mine");
});

test("pins and always_load keep tools listed, only for the people to whom they apply", async () => {
  const { mcp, api } = await toolyardWith(sampleTools(), { entries: { sky: { always_load: ["forecast"] } } });
  const asUser = (method, path) => api(method, path, undefined, { token: CLIENT_TOKEN });
  const listeners = await Promise.all(ERAS.map((era) => openListener(era, mcp)));

  expect((await asUser("PUT", "/pins/bulk__t1")).body).toEqual({
    name: "bulk__t1",
    server: "bulk",
    originalName: "t1",
    for: "me",
  });
  await api("PUT", "/pins/bulk__t2?for=everyone");
  await api("PUT", "/pins/bulk__t3");
  expect((await asUser("PUT", "/pins/bulk__t4?for=everyone")).status).toBe(403);
  expect((await asUser("DELETE", "/pins/bulk__t2?for=everyone")).status).toBe(403);
  expect((await asUser("DELETE", "/pins/bulk__t3")).status).toBe(404);

  expect(namesOf((await asUser("GET", "/pins")).body.pins)).toEqual(["bulk__t2", "bulk__t1"]);
  for (const { wire, received } of listeners) {
    await expect.poll(() => received.map(({ method }) => method)).toContain(LIST_CHANGED);
    expect(await listedBy(wire)).toEqual(["sky__forecast", "bulk__t2", "bulk__t1"]);
  }
  expect((await asUser("DELETE", "/pins/bulk__t1")).status).toBe(204);
  expect(await listedBy(listeners[0].wire)).toEqual(["sky__forecast", "bulk__t2"]);
});

test("the API searches as tool_search does", async () => {
  const { mcp, api } = await toolyardWith(sampleTools());
  const wire = await openWire("modern", mcp);

  const { structuredContent } = await wire.call("tool_search", { query: "sky rain", limit: 2, server: null });
  const { body } = await api("GET", "/tools/search?q=sky+rain&limit=2");

  expect(namesOf(structuredContent.tools)).toEqual(["sky__seed_clouds", "sky__forecast"]);
  expect(body.tools).toMatchObject(structuredContent.tools);
  expect(body.tools[0]).toMatchObject({ server: "sky", originalName: "seed_clouds" });
  expect((await api("GET", "/tools/search?q=rain&limit=many")).status).toBe(400);
});

test.each(GATEWAY_SETUPS)("toolyard mcp search finds tools %s", async (setup) => {
  const { mcp } = await mcpCommand(setup, { plain: fixture("plain") });

  expect((await mcp("search", "my", "suroundings")).stdout).toMatch(/^plain surroundings\n/);
  expect(JSON.parse((await mcp("search", "plain", "--limit", "2", "--json")).stdout).tools).toHaveLength(2);
  expect(await mcp("search", "zeppelin")).toEqual({
    code: 0,
    stdout: "",
    stderr: expect.stringContaining("No tool"),
  });
  expect(await mcp("search", "echo", "--server", "plian")).toEqual(refusal(1, 'Did you mean "plain"?'));
});
