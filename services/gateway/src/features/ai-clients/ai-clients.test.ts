import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { CLIENT_TOKEN, inProcessGateway } from "../../../../../test/fixtures/gateway.mjs";
import { gatewayWith } from "../../../../../test/fixtures/limits.mjs";
import { listen } from "../../../../../test/fixtures/loopback.mjs";
import { openWire } from "../../../../../test/support/wire.mjs";

const LONG = "Long advice. ".repeat(200);
const LONG_NAMES = ["a", "b"].map((middle) => `${"x".repeat(28)}${middle}${"y".repeat(28)}`);

/** Two servers, of which the instructions of only "brief" fit. A tool's result is its name and its arguments. */
async function withInstructions(settings) {
  async function serve(instructions) {
    const tools = ["echo", ...LONG_NAMES].map((name) => ({ name, inputSchema: { type: "object" } }));
    const { url } = await listen(async (request, response) => {
      const { id, method, params } = await json(request);
      const result = {
        initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, instructions },
        "tools/list": { tools },
        "tools/call": { content: [{ type: "text", text: params?.name }], ...params?.arguments },
      }[method];
      response.writeHead(result ? 200 : 202).end(result && JSON.stringify({ jsonrpc: "2.0", id, result }));
    });
    return { url, isolation: "shared" };
  }
  const servers = { wordy: await serve(LONG), brief: await serve("Brief advice.") };
  const gateway = await inProcessGateway({ servers, settings });
  for (const server of Object.keys(servers)) await gateway.api("POST", `/servers/${server}/refresh`);
  const url = await gateway.listen();
  async function connect(era, name, route = "/mcp") {
    const wire = await openWire(era, url + route, { token: CLIENT_TOKEN, name });
    const { instructions } = wire.initializeResult ?? (await wire.result("server/discover"));
    return { ...wire, instructions, added: async (...call) => (await wire.call(...call)).content.slice(1) };
  }
  return { ...gateway, connect };
}

const section = (name) => [{ type: "text", text: expect.stringContaining(`<server name="${name}">`) }];

test.each(["legacy", "modern"])(
  "a %s client gets the instructions that fit at once, and others with a first result",
  async (era) => {
    const pass = stopDate();
    const { connect, api } = await withInstructions();
    const client = await connect(era, "any");

    expect(client.instructions).toMatch(
      /^Tools of these servers: wordy, brief\.\n\n.+\n\n<server name="brief">\nBrief advice\.\n<\/server>$/,
    );
    expect(await client.added("brief__echo")).toEqual([]);
    expect(await client.added("wordy__echo")).toEqual(section("wordy"));
    expect(await client.added("wordy__echo")).toEqual([]);
    expect(await (await connect(era, "any")).added("wordy__echo")).toEqual(section("wordy"));
    await pass(3_600_000);
    expect(await client.added("wordy__echo")).toEqual(section("wordy"));
    expect((await api("POST", "/tools/wordy__echo/call", {})).body.content).toHaveLength(1);
  },
);

test("Codex is told only the servers' names, and a server's own route keeps its instructions and results whole", async () => {
  const { connect } = await withInstructions();
  const [codex, alone] = [
    await connect("legacy", "codex-mcp-client"),
    await connect("legacy", "codex-mcp-client", "/mcp/servers/wordy"),
  ];

  expect(codex.instructions).toBe("Tools of these servers: wordy, brief.");
  expect(await codex.added("brief__echo")).toEqual(section("brief"));
  expect([alone.instructions, await alone.added("echo")]).toEqual([LONG, []]);
});

test("a search gives the instructions of what it finds once, and says how to call it", async () => {
  const client = await (await withInstructions({ tool_discovery: { mode: "deferred" } })).connect(
    "legacy",
    "any",
  );
  const search = async () => (await client.call("tool_search", { query: "echo" })).structuredContent;

  const [first, second] = [await search(), await search()];

  expect(first).toMatchObject({
    usage: expect.stringContaining("tool_call"),
    instructions: expect.stringContaining(LONG.trim()),
  });
  expect(second.instructions).toBeUndefined();
  expect(await client.added("wordy__echo")).toEqual([]);
});

test("tool_call takes a name with a client's prefix, and arguments as JSON text or null", async () => {
  const client = await (await withInstructions({ tool_discovery: { mode: "deferred" } })).connect(
    "legacy",
    "any",
  );

  for (const prefix of ["mcp__toolyard__", "mcp__my-team__", "mcp_toolyard_", "toolyard_"])
    expect(
      await client.call("tool_call", { name: `${prefix}brief__echo`, arguments: '{"given":1}' }),
    ).toMatchObject({ given: 1 });
  for (const empty of [null, ""])
    expect(await client.call("tool_call", { name: "brief__echo", arguments: empty })).toEqual({
      content: [{ type: "text", text: "echo" }],
    });
});

test("a client that would cut long names gets distinct ones of 50 characters, which lead to their tools", async () => {
  const { connect } = await withInstructions();
  const gemini = await connect("legacy", "gemini-cli-mcp-client");
  const longNamesOf = async (client) =>
    (await client.tools()).map(({ name }) => name).filter((name) => name.startsWith("brief__x"));

  const names = await longNamesOf(gemini);

  expect(names.map(({ length }) => length)).toEqual([50, 50]);
  for (const [at, name] of names.entries()) {
    expect((await gemini.call(name)).content[0].text).toBe(LONG_NAMES[at]);
    expect((await gemini.call("tool_call", { name: `mcp_toolyard_${name}` })).content[0].text).toBe(
      LONG_NAMES[at],
    );
  }
  expect(await longNamesOf(await connect("legacy", "any"))).toEqual(
    LONG_NAMES.map((name) => `brief__${name}`),
  );
});

test.each([
  ["claude-code", 1000, "", 1000],
  ["claude-code", 1001, "", 4],
  ["claude-code", 30, "?discovery=deferred", 4],
  ["Visual Studio Code - Insiders", 500, "", 500],
  ["Visual Studio Code - Insiders", 501, "", 4],
  ["gemini-cli-mcp-client", 25, "", 4],
  ["gemini-cli-mcp-client", 2001, "?discovery=eager", 2001],
])("%s, with %d tools at /mcp%s, is sent a first page of %d", async (name, tools, query, sent) => {
  const { listen: open } = await gatewayWith({ tools });

  const client = await openWire("legacy", `${await open()}/mcp${query}`, { token: CLIENT_TOKEN, name });

  expect(await client.tools()).toHaveLength(sent);
});

test.each([
  ["gemini-cli-mcp-client", "[1, 2]", {}],
  ["gemini-cli-mcp-client", ' {"a": 1}', undefined],
  ["any", "[1, 2]", undefined],
])("%s gets the text %j with the structured content %j", async (name, text, structuredContent) => {
  const client = await (await withInstructions()).connect("legacy", name);
  const content = [{ type: "text", text }];

  expect(await client.call("brief__echo", { content })).toEqual({ content, structuredContent });
});
