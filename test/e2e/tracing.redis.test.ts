import { expect, test } from "vitest";
import { fixture, openWire, textOf, toolyard } from "./harness.ts";
import { auditOf, inboxOf, mount } from "./hub-harness.ts";
import { devBox } from "./node-harness.ts";
import { clientTrace, collector } from "./tracing-harness.ts";

test("one trace runs from the client through a script, a worker, an approval and a node, and holds no secret", async () => {
  const traces = await collector();
  const env = {
    ...traces.env,
    OTEL_EXPORTER_OTLP_HEADERS: "x-key=planted-collector-key",
    TOOLYARD_LOG_LEVEL: "debug",
  };
  const running = await toolyard({
    servers: { meta: fixture("meta", { env: { KEY: "planted-server-key" } }) },
    env,
    cluster: { gateways: 1, workers: 1 },
  });
  const node = await mount(running, "box", { box: devBox({ env }) });
  const wire = await openWire("legacy", `${running.url}/mcp`);
  const trace = clientTrace();
  const code = `return [await tools.meta.show({ word: "planted-argument" }), await tools.box.shell({ command: "env" })]`;

  const _meta = { traceparent: trace.traceparent, tracestate: "vendor=1" };
  const calling = wire.result("tools/call", { name: "tool_script", arguments: { code }, _meta });
  await inboxOf(running).approve(await inboxOf(running).next());
  const result = textOf(await calling);

  await traces.expectTrace(trace, [
    "toolyard-gateway server: tools/call tool_script",
    "  toolyard-gateway internal: tools/call box__shell",
    "    toolyard-gateway client: tools/call shell",
    "      toolyard-node server: tools/call shell",
    "    toolyard-gateway client: tools/call shell",
    "      toolyard-node server: tools/call shell",
    "    toolyard-gateway internal: wait for approval",
    "  toolyard-gateway internal: tools/call meta__show",
    "    toolyard-gateway internal: wait for worker",
    "    toolyard-worker consumer: run on worker",
    "      toolyard-worker client: tools/call show",
  ]);
  const toServer = traces.spans.find(({ name }) => name === "tools/call show");
  expect(toServer.attributes).toEqual({
    "mcp.method.name": "tools/call",
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "show",
    "network.transport": "pipe",
    "toolyard.server": "meta",
  });
  expect(result).toContain(`00-${trace.traceId}-${toServer.id}-01`);
  expect(result).toContain("vendor=1");

  const { traceId } = trace;
  for (const each of [...running.processes, node])
    await expect.poll(() => each.stderr).toContain(`"traceId":"${traceId}"`);
  expect(await auditOf(running, "action=tools/call")).toMatchObject([{ traceId }, { traceId }, { traceId }]);

  expect(new Set(traces.requests.map(({ url, headers }) => `${url} ${headers["x-key"]}`))).toEqual(
    new Set(["/v1/traces planted-collector-key"]),
  );
  expect(result).toContain("PATH=");
  expect(result + running.log() + node.stderr).not.toContain("planted-collector-key");
  for (const secret of ["planted", "PATH=", node.added.token, wire.headers["mcp-session-id"]])
    expect(traces.bytes()).not.toContain(secret);
});
