import fc from "fast-check";
import { expect, test } from "vitest";
import { fixture, openWire, toolyard } from "../e2e/harness.ts";
import { ERAS } from "../e2e/pairings.ts";
import { listen } from "../fixtures/loopback.mjs";
import { sendJson, serveRawHttp } from "../fixtures/raw-http.mjs";

const SEED = 20260728;

/** Any UTF-16 at all, lone surrogates and control characters included. */
const anyUnit = fc.oneof(
  fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
  fc.integer({ min: 0, max: 0xffff }).map(String.fromCharCode),
  fc.constantFrom('"', "\\", "\n", "\r", "\0", "\u2028", "\ud800", "{", "data:"),
);
const text = fc.string({ unit: anyUnit });
const key = fc.oneof(text, fc.constantFrom("__proto__", "constructor", "toJSON", "id", "then", "$id"));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, true, false),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    text,
    fc.array(tie("json"), { maxLength: 4 }),
    fc.dictionary(key, tie("json"), { maxKeys: 4 }),
  ),
}));
const object = fc.dictionary(key, json, { maxKeys: 5 });
/** A value of this shape, with fields that no version of the protocol has. */
const withUnknown = (shape, requiredKeys) =>
  fc
    .tuple(
      fc.record(shape, { requiredKeys }),
      fc.dictionary(
        text.map((name) => `x-${name}`),
        json,
        { maxKeys: 2 },
      ),
    )
    .map(([known, unknown]) => ({ ...unknown, ...known }));

const schema = withUnknown(
  {
    type: fc.constant("object"),
    properties: fc.dictionary(text, withUnknown({ description: text, default: json }, []), { maxKeys: 3 }),
    required: fc.uniqueArray(text, { maxLength: 2 }),
  },
  ["type"],
);
const tool = withUnknown(
  {
    name: fc.string({ unit: "binary", minLength: 1, maxLength: 80 }),
    title: text,
    description: text,
    inputSchema: schema,
    outputSchema: schema,
    annotations: withUnknown({ readOnlyHint: fc.boolean() }, []),
    _meta: object,
  },
  ["name", "inputSchema"],
);
const result = withUnknown(
  {
    content: fc.array(
      withUnknown({ type: fc.oneof(fc.constantFrom("text", "image", "audio"), text), text, data: text }, [
        "type",
      ]),
      { maxLength: 3 },
    ),
    structuredContent: object,
    isError: fc.boolean(),
    _meta: fc.record({ "example.com/note": json }),
  },
  ["content"],
);

/** Compared as text, since `toEqual` overlooks a key such as `__proto__`. Key order means nothing in JSON. */
const canonical = (value) =>
  JSON.stringify(value, (_key, inner) =>
    inner && typeof inner === "object" && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );

/** Takes off what the modern era puts on every result. */
function unstamped({ resultType: _type, _meta, ...rest }) {
  const { "io.modelcontextprotocol/serverInfo": _info, ...own } = _meta ?? {};
  return Object.keys(own).length > 0 ? { ...rest, _meta: own } : rest;
}

/** A modern HTTP server with no SDK, which would drop what it does not know. */
function serveModern(methods) {
  const discover = () => ({ supportedVersions: ["2026-07-28"], capabilities: { tools: {} } });
  return listen(async (request, response) => {
    const { id, method, params } = await new Response(request).json();
    const result = (methods[method] ?? discover)(params);
    sendJson(response, { id, result: { ...result, resultType: "complete" } });
  });
}

test.each(ERAS)("any tool definitions of a %s server arrive whole, and each can be called", async (era) => {
  let tools = [];
  const methods = {
    "tools/list": () => ({ tools }),
    "tools/call": ({ name }) => ({ content: [], structuredContent: { name } }),
  };
  const remote = await (era === "legacy" ? serveRawHttp({ methods }) : serveModern(methods));
  const { url, api } = await toolyard({ servers: { s: { url: remote.url, isolation: "shared" } } });
  const wires = await Promise.all(ERAS.map((era) => openWire(era, `${url}/mcp`)));
  const lists = fc.uniqueArray(tool, { selector: ({ name }) => name, maxLength: 4 });

  const property = fc.asyncProperty(lists, async (generated) => {
    tools = generated;
    await api("POST", "/servers/s/refresh");
    for (const wire of wires) {
      // A list can lag the refresh by a moment, when another replica serves it.
      await expect
        .poll(async () => {
          const listed = await wire.tools();
          const names = await Promise.all(
            listed.map(async ({ name }) => (await wire.call(name)).structuredContent?.name),
          );
          return canonical(listed.map((entry, index) => ({ ...entry, name: names[index] })));
        })
        .toBe(canonical(tools));
    }
  });

  await fc.assert(property, { seed: SEED, numRuns: 25, endOnFailure: true });
});

test("any arguments and results survive every entry point, transport and era", async () => {
  const methods = {
    "tools/list": () => ({ tools: [{ name: "mirror", inputSchema: { type: "object" } }] }),
    "tools/call": (params) => params.arguments.result,
  };
  function sendEvent(response, message) {
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(`data: ${JSON.stringify(message)}\n\n`);
  }
  const servers = {
    stdio: fixture("mirror", { args: [JSON.stringify(methods["tools/list"]().tools)], isolation: "shared" }),
    legacy: { url: (await serveRawHttp({ methods, send: sendEvent })).url, isolation: "shared" },
    modern: { url: (await serveModern(methods)).url },
  };
  const { url, call } = await toolyard({ servers });
  const wires = await Promise.all(ERAS.map((era) => openWire(era, `${url}/mcp`)));
  const entryPoints = [call, ...wires.map((wire) => wire.call)];

  // Each server answers with the `result` among its arguments, so the value travels both ways.
  const property = fc.asyncProperty(result, async (result) => {
    const replies = Object.keys(servers).flatMap((name) =>
      entryPoints.map((callThrough) => callThrough(`${name}__mirror`, { result })),
    );
    for (const reply of await Promise.all(replies))
      expect(canonical(unstamped(reply))).toBe(canonical(result));
  });

  await fc.assert(property, { seed: SEED, numRuns: 100 });
});
