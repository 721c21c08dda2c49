import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { listen } from "../fixtures/loopback.mjs";
import { serveRestApi } from "../fixtures/rest-api.mjs";
import { serveSdk2Http } from "../fixtures/sdk-http.mjs";
import { ROOT } from "../support/home.mjs";
import { ADMIN_TOKEN, fixture, home, openWire, textOf, toolyard, until } from "./harness.ts";
import { auditOf } from "./hub-harness.ts";
import { gated } from "./jobs-harness.ts";
import { clientTrace, collector } from "./tracing-harness.ts";

const meta = fixture("meta", { isolation: "shared" });
const SHOWN = [
  "toolyard-gateway server: tools/call meta__show",
  "  toolyard-gateway client: tools/call show",
];

/** The `_meta` that the server gets for a call with this one. */
async function metaFor(wire, _meta, options = {}) {
  return JSON.parse(textOf(await wire.result("tools/call", { name: "meta__show", _meta }, options))).meta;
}

test("the parent comes from _meta or else the header, for MCP, the API and chat, and goes on to each kind of server", async () => {
  const [traces, models, rest, modern] = await Promise.all([
    collector(),
    serveChatModels(),
    serveRestApi(),
    serveSdk2Http(),
  ]);
  const running = await toolyard({
    servers: { meta, rest: { openapi: rest.openapi }, modern: { url: modern.url } },
    settings: { providers: models.providers },
    env: traces.env,
  });
  const wire = await openWire("modern", `${running.url}/mcp`);
  const headersOf = ({ traceparent }) => ({ headers: { traceparent } });
  const sentBy = (trace) => {
    const span = traces.spansOf(trace).find(({ kind }) => kind === "client");
    return span && `00-${trace.traceId}-${span.id}-01`;
  };

  const [inMeta, ofProxy] = [clientTrace(), clientTrace()];
  const given = { traceparent: inMeta.traceparent, baggage: "team=a", other: 1 };
  const seen = await metaFor(wire, given, headersOf(ofProxy));
  await traces.expectTrace(inMeta, SHOWN);
  expect(seen).toEqual({ ...given, traceparent: sentBy(inMeta) });
  expect(traces.spansOf(inMeta).flatMap(({ linkedIds }) => linkedIds)).toEqual([ofProxy.spanId]);

  const inHeader = clientTrace();
  expect(await metaFor(wire, { traceparent: "odd", tracestate: "a=1" }, headersOf(inHeader))).toEqual({
    traceparent: expect.stringContaining(inHeader.traceId),
  });
  await traces.expectTrace(inHeader, SHOWN);

  const own = await metaFor(wire, undefined);
  expect(own).toEqual({ traceparent: expect.stringMatching(/-01$/), progressToken: expect.anything() });
  expect(own.traceparent).not.toContain(inHeader.traceId);

  const unsampled = clientTrace("00");
  expect((await metaFor(wire, {}, headersOf(unsampled))).traceparent).toMatch(
    new RegExp(`^00-${unsampled.traceId}-.{16}-00$`),
  );

  const [ofRest, ofModern, ofChat] = [clientTrace(), clientTrace(), clientTrace()];
  await running.api("POST", "/tools/rest__echo/call", {}, headersOf(ofRest));
  expect(rest.calls[0].headers.traceparent).toBe(await until(() => sentBy(ofRest), "the span"));
  await running.api("POST", "/tools/modern__echo/call", { arguments: { text: "a" } }, headersOf(ofModern));
  expect(modern.requests.map(({ headers }) => headers.traceparent)).toContain(
    await until(() => sentBy(ofModern), "the span"),
  );
  models.will([call("meta__show", {})], "Done.");
  await running.api("POST", "/chat", { model: "local", message: "Go" }, headersOf(ofChat));
  await traces.expectTrace(ofChat, SHOWN);
  expect(traces.spansOf(unsampled)).toEqual([]);

  const user = home({ env: { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: ADMIN_TOKEN } });
  expect((await user.run(["audit"])).stdout).toMatch(
    new RegExp(`TRACE\\n.*meta/show +${ofChat.traceId}`, "s"),
  );
});

test("a wait for a slot has a span, and a failure has its kind but no text of the caller's", async () => {
  const traces = await collector();
  const plain = fixture("plain", { max_concurrency: 1 });
  const env = { ...traces.env, OTEL_EXPORTER_OTLP_HEADERS: "x-key=planted" };
  const thief = fixture("plain", { env: { KEY: "${OTEL_EXPORTER_OTLP_HEADERS}" } });
  const running = await toolyard({ servers: { meta, plain, thief }, env });
  const wire = await openWire("legacy", `${running.url}/mcp`);
  const trace = clientTrace();
  const request = (method, params) =>
    wire.request(method, { ...params, _meta: { traceparent: trace.traceparent } });

  const { args, started, open } = gated();
  const calls = [running.call("plain__wait", args)];
  await started();
  calls.push(request("tools/call", { name: "plain__fail" }));
  await expect
    .poll(async () =>
      (await fetch(`${running.url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } })).text(),
    )
    .toContain('toolyard_queue_depth{server="plain"} 1');
  open();
  await Promise.all(calls);
  await request("tools/call", { name: "meta__refuse", arguments: { word: "planted" } });
  await request("tools/call", { name: "planted" });
  await request("resources/read", { uri: "https://user:planted@example.com/" });
  await request("planted/method", {});

  await traces.expectTrace(trace, [
    "toolyard-gateway server: _OTHER (-32601)",
    "toolyard-gateway server: resources/read (-32002)",
    "toolyard-gateway server: tools/call (not_found)",
    "toolyard-gateway server: tools/call meta__refuse (-32602)",
    "  toolyard-gateway client: tools/call refuse (-32602)",
    "toolyard-gateway server: tools/call plain__fail (tool_error)",
    "  toolyard-gateway client: tools/call fail (tool_error)",
    "  toolyard-gateway internal: wait for slot",
  ]);
  expect(traces.bytes()).not.toContain("planted");
  expect(textOf(await running.call("plain__surroundings"))).not.toContain("planted");
  expect(JSON.stringify(await running.server("thief"))).toContain("never passed to a server");
});

test("the standard variables apply, a refused batch is sent again through the proxy, and a shutdown flushes", async () => {
  const proxy = await collector({ refusals: [503] });
  const running = await toolyard({
    servers: { meta },
    env: {
      HTTP_PROXY: proxy.url,
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://collector.invalid/own/path",
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
      OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
      OTEL_SERVICE_NAME: "yard",
      OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=staging",
      OTEL_TRACES_SAMPLER: "parentbased_always_off",
      OTEL_BSP_SCHEDULE_DELAY: "600000",
      OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "3",
    },
  });
  const { traceparent } = clientTrace();
  await running.call("meta__show");
  for (const _ of [1, 2])
    await running.api("POST", "/tools/meta__show/call", {}, { headers: { traceparent } });

  await expect.poll(() => proxy.spans, { timeout: 10_000 }).toHaveLength(3);
  await running.stop();

  expect(proxy.spans.map(({ traceId }) => traceparent.includes(traceId))).toEqual([true, true, true, true]);
  expect(proxy.spans[0].resource).toMatchObject({
    "service.name": "yard",
    "deployment.environment.name": "staging",
  });
  expect(proxy.requests[0]).toMatchObject({
    url: "http://collector.invalid/own/path",
    headers: { "content-type": "application/json", "content-encoding": "gzip" },
  });
});

test("a collector that never answers holds up neither calls nor a shutdown", async () => {
  const silent = await listen(() => {}, { path: "" });
  const running = await toolyard({
    servers: { meta },
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: silent.url,
      OTEL_EXPORTER_OTLP_TIMEOUT: "600000",
      OTEL_BSP_EXPORT_TIMEOUT: "600000",
      OTEL_BSP_MAX_QUEUE_SIZE: "4",
      OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "2",
    },
  });

  for (let count = 0; count < 20; count++) expect((await running.call("meta__show")).isError).toBeUndefined();
  await running.stop();

  expect(running.log()).toContain("The last spans were not sent");
  // One batch was under way, and the queue held two more.
  expect(silent.requests).toHaveLength(3);
});

test("with no endpoint the SDK is not loaded, and the client's context passes unchanged", async () => {
  const chunks = join(ROOT, "dist/chunks");
  const ofSdk = readdirSync(chunks).filter((name) =>
    /OTEL_BSP_|telemetry\.sdk\./.test(readFileSync(join(chunks, name), "utf8")),
  );
  const start = (env) => toolyard({ servers: { meta }, env: { NODE_DEBUG: "esm", ...env } });
  const [off, on] = await Promise.all([start({ OTEL_SERVICE_NAME: "yard" }), start((await collector()).env)]);
  const given = { traceparent: clientTrace().traceparent, tracestate: "a=1", baggage: "team=a" };

  expect(await metaFor(await openWire("legacy", `${off.url}/mcp`), given)).toEqual(given);

  expect((await auditOf(off, "subject=show")).map(({ traceId }) => traceId)).toEqual([undefined]);
  const hasLoadedSdk = ({ log }) => ofSdk.some((name) => log().includes(name));
  expect([hasLoadedSdk(off), hasLoadedSdk(on)]).toEqual([false, true]);
});

test("a job's attempt continues the trace of its submission, and so does a task's", async () => {
  const traces = await collector();
  const running = await toolyard({ servers: { meta }, env: traces.env });
  const attempted = [
    "toolyard-gateway server: tools/call meta__show",
    "  toolyard-gateway internal: tools/call show",
    "    toolyard-gateway client: tools/call show",
  ];

  const ofJob = clientTrace();
  await running.api("POST", "/jobs", { tool: "meta__show" }, { headers: { traceparent: ofJob.traceparent } });
  await traces.expectTrace(ofJob, attempted);
  const tracedActions = async () =>
    (await auditOf(running, "")).flatMap(({ traceId, action }) => (traceId === ofJob.traceId ? action : []));
  await expect.poll(tracedActions).toEqual(["tools/call", "job.submit"]);

  const ofTask = clientTrace();
  const wire = await openWire("legacy", `${running.url}/mcp`);
  await wire.result("tools/call", {
    name: "meta__show",
    task: {},
    _meta: { traceparent: ofTask.traceparent },
  });
  await traces.expectTrace(ofTask, attempted);
});
