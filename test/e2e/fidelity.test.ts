import { expect, test } from "vitest";
import { serveRawHttp } from "../fixtures/raw-http.mjs";
import { CLIENT_KINDS, client, fixture, openWire, textOf, toolyard } from "./harness.ts";

const ERAS = ["legacy", "modern"];
const inputSchema = { type: "object" };
const mirror = (tools, options = {}) =>
  fixture("mirror", { args: [JSON.stringify(tools)], isolation: "shared", ...options });
const named = (...names) => names.map((name) => ({ name, inputSchema }));

const rich = {
  name: "rich",
  title: "Rich ✓",
  description: "Line one\n<b>two</b>",
  inputSchema: {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    oneOf: [{ $ref: "#/$defs/byId" }, { required: ["name"] }],
    $defs: { byId: { properties: { id: { type: ["integer", "null"], default: null } } } },
    unevaluatedProperties: true,
    "x-vendor": [1.5, false],
  },
  outputSchema: {
    type: "object",
    properties: {
      count: { $ref: "#/$defs/count" },
      next: { $ref: "#" },
      tag: { pattern: "^\\p{L}+$", format: "hostname" },
    },
    required: ["count"],
    $defs: { count: { type: "integer" } },
  },
  annotations: { readOnlyHint: true, unknownHint: "kept" },
  icons: [{ src: "data:image/png;base64,AA==", sizes: ["1x1"] }],
  _meta: { "example.com/tags": ["a"], empty: {} },
  unknownField: { nested: [null, ""] },
};

test("F1: all of a tool but its name arrives deep-equal, at every entry point and after a restart", async () => {
  const first = await toolyard({ servers: { s: mirror([rich]) } });
  async function expectUnchanged({ url, api }) {
    for (const era of ERAS) {
      expect(await (await openWire(era, `${url}/mcp`)).tools()).toEqual([{ ...rich, name: "s__rich" }]);
      expect(await (await openWire(era, `${url}/mcp/servers/s`)).tools()).toEqual([rich]);
    }
    expect((await api("GET", "/tools")).body.tools).toMatchObject([{ ...rich, name: "s__rich" }]);
  }

  await expectUnchanged(first);
  await first.stop();
  await expectUnchanged(await toolyard({ home: first.home, settle: false }));
});

test("F2: a result is passed on unchanged, whatever the output schema says", async () => {
  const { url, call } = await toolyard({ servers: { s: mirror([rich]) } });
  const [legacy, modern] = await Promise.all(ERAS.map((era) => openWire(era, `${url}/mcp`)));
  const results = [
    { isError: true, content: [{ type: "text", text: "no such row" }] },
    { isError: true, content: [], structuredContent: { reason: "not the schema's shape" } },
    { content: [], structuredContent: { count: 1 } },
    { structuredContent: { count: 1 } },
    { content: [], structuredContent: { count: "a mismatch" } },
    {
      content: [
        { type: "hologram", depth: 3 },
        { type: "image", data: "AA==", mimeType: "image/png", extra: 1 },
      ],
    },
    { content: [], isError: false, _meta: { "example.com/trace": "t" }, unknownField: [null] },
  ];

  for (const result of results) {
    expect(await legacy.call("s__rich", { result })).toEqual(result);
    expect(await call("s__rich", { result })).toEqual(result);
    // The modern era puts these two on every result.
    const _meta = { ...result._meta, "io.modelcontextprotocol/serverInfo": expect.anything() };
    expect(await modern.call("s__rich", { result })).toEqual({ ...result, resultType: "complete", _meta });
  }
  const error = { code: 4711, message: "Out of paper" };
  for (const wire of [legacy, modern]) {
    expect((await wire.request("tools/call", { name: "s__rich", arguments: { error } })).error).toEqual(
      error,
    );
  }
});

test("F2: integers beyond 2^53 keep their digits, both ways", async () => {
  const remote = await serveRawHttp({
    methods: {
      "tools/call"(_params, { id, response, body }) {
        response.writeHead(200, { "content-type": "application/json" });
        response.end(`{"jsonrpc":"2.0","id":${id},"result":{"content":[],"structuredContent":${body}}}`);
      },
    },
  });
  const { api } = await toolyard({ servers: { s: { url: remote.url } } });

  const { text } = await api("POST", "/tools/s__echo/call", '{"arguments":{"row":9007199254740993}}');

  expect(text).toContain('{"row":9007199254740993}');
});

test("F3: odd names become legal, distinct and callable, and stay so when servers are reordered", async () => {
  const originals = [
    `${"x".repeat(69)}a`,
    `${"x".repeat(69)}b`,
    "get.user",
    "get user",
    "get_user",
    "検索",
    "索引",
  ];
  const serverNames = ["my server", "my_server", "vendor.docs", "vendor/docs"];
  async function namesWith(order) {
    const servers = Object.fromEntries(order.map((name) => [name, mirror(named(...originals))]));
    const { url, api } = await toolyard({ servers });
    const connected = await client("SDK 1", `${url}/mcp`);
    const identities = {};
    for (const { name, server } of (await api("GET", "/tools")).body.tools) {
      expect(name).toMatch(/^[A-Za-z0-9_-]{1,64}$/);
      identities[name] = [server, textOf(await connected.callTool({ name, arguments: {} }))];
    }
    return identities;
  }

  const identities = await namesWith(serverNames);

  expect(Object.values(identities)).toEqual(
    serverNames.flatMap((server) => originals.map((tool) => [server, tool])),
  );
  expect(await namesWith(serverNames.toReversed())).toEqual(identities);
});

test("F3: no odd tool costs its server, or makes a strict client reject the list", async () => {
  const returning = (value) => ({ inputSchema, outputSchema: { type: "object", properties: { value } } });
  const odd = {
    bare: {},
    untyped: { inputSchema: { properties: { a: { type: "string" } } } },
    nulls: {
      description: null,
      title: null,
      inputSchema: null,
      outputSchema: null,
      annotations: null,
      _meta: null,
    },
    wrongTypes: { description: 7, inputSchema: { type: "array", properties: [], required: "a" }, icons: "x" },
    booleanSchemas: { inputSchema: { type: "object", properties: { any: true, none: false, odd: null } } },
    hints: { inputSchema, annotations: { readOnlyHint: "yes" }, execution: { taskSupport: "maybe" } },
    danglingInput: { inputSchema: { type: "object", properties: { a: { $ref: "#/$defs/gone" } } } },
    arrayOutput: { inputSchema, outputSchema: { type: "array" } },
    danglingOutput: returning({ $ref: "#/$defs/gone" }),
    outsideOutput: returning({ $ref: "other.json" }),
    pythonPattern: returning({ type: "string", pattern: "(?P<year>\\d+)" }),
    unknownType: returning({ type: "str" }),
    emptyEnum: returning({ enum: [] }),
    oldDraft: returning({ type: "number", required: true, exclusiveMinimum: true }),
    rootId: { inputSchema, outputSchema: { type: "object", $id: "https://example.com/row" } },
    sameId: returning({ type: "string", $id: "https://example.com/row" }),
  };
  const nameless = [null, "text", { inputSchema }, { name: 7 }, { name: "" }];
  const tools = [...nameless, ...Object.entries(odd).map(([name, tool]) => ({ name, ...tool })), rich, rich];
  const { url, server } = await toolyard({ servers: { s: mirror(tools) } });

  for (const kind of CLIENT_KINDS) {
    for (const [route, prefix] of [
      ["/mcp", "s__"],
      ["/mcp/servers/s", ""],
    ]) {
      const connected = await client(kind, url + route);
      const listed = (await connected.listTools()).tools;
      expect(
        listed.map(({ name }) => name),
        kind,
      ).toEqual([...Object.keys(odd), "rich"].map((name) => prefix + name));
      expect(listed.at(-1).outputSchema).toEqual(rich.outputSchema);
      for (const name of ["bare", "nulls", "danglingOutput", "pythonPattern"]) {
        expect(textOf(await connected.callTool({ name: prefix + name, arguments: {} }))).toBe(name);
      }
    }
  }
  expect((await server("s")).warnings).toContainEqual(
    expect.stringMatching(/"danglingOutput".*#\/\$defs\/gone/),
  );
});

test("renaming follows the separator and the length limit, and is logged", async () => {
  const { toolNames, call, log } = await toolyard({
    settings: { tool_names: { separator: "_", max_length: 20 } },
    servers: { a: mirror(named("b_c", "x".repeat(18), "x".repeat(19))), a_b: mirror(named("c")) },
  });

  const names = await toolNames();

  expect(names).toEqual([
    "a_b_c",
    `a_${"x".repeat(18)}`,
    expect.stringMatching(/^a_x{9}_\w{8}$/),
    expect.stringMatching(/^a_b_c_\w{8}$/),
  ]);
  expect((await Promise.all(names.map((name) => call(name)))).map(textOf)).toEqual([
    "b_c",
    "x".repeat(18),
    "x".repeat(19),
    "c",
  ]);
  for (const alias of names.slice(2)) expect(log()).toMatch(new RegExp(`is served as \\W+${alias}`));
});

test("a tool that loses a clash of bare names stays on its own route, and returns when the winner goes", async () => {
  const bare = (WHO) => fixture("plain", { prefix: false, env: { WHO } });
  const { url, home, call } = await toolyard({ servers: { early: bare("early"), late: bare("late") } });
  const who = (result) => result.content && JSON.parse(textOf(result)).env.WHO;

  expect(who(await call("surroundings"))).toBe("late");
  expect(who(await (await openWire("modern", `${url}/mcp/servers/early`)).call("surroundings"))).toBe(
    "early",
  );

  home.writeServers({ early: bare("early") });
  await expect.poll(async () => who(await call("surroundings"))).toBe("early");
});
