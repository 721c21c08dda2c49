import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLIENT_TOKEN, fixture, MODE, openWire, toolyard, until } from "./harness.ts";
import { auditOf, inboxOf, mount } from "./hub-harness.ts";
import { gated } from "./jobs-harness.ts";
import { member } from "./team-harness.ts";

const portOf = async (running) => (await running.printed(/Metrics are on (\S+)/))[1];
const scrape = async (running) => (await fetch(await portOf(running))).text();

test("one request id is in the reply, the audit log, and the logs of gateway, worker and node", async () => {
  const running = await toolyard({
    servers: { plain: fixture("plain") },
    env: { TOOLYARD_LOG_LEVEL: "debug" },
  });
  const node = await mount(running, "box", { args: ["--yolo"] });
  const holders = (id) =>
    [...running.processes, node].filter(({ stderr }) => stderr.includes(`"requestId":"${id}"`));

  const { headers } = await running.api(
    "POST",
    "/tools/plain__echo/call",
    {},
    { headers: { "x-request-id": "a b" } },
  );
  const made = headers.get("x-request-id");
  expect(made).toMatch(/^[\da-f-]{36}$/);
  await expect.poll(() => holders(made)).toHaveLength(MODE === "redis" ? 2 : 1);

  const wire = await openWire("legacy", `${running.url}/mcp`);
  await wire.call("box__shell", { command: "true" }, { headers: { "x-request-id": "from-the-proxy" } });
  await expect.poll(() => holders("from-the-proxy")).toHaveLength(2);
  expect(holders("from-the-proxy")).toContain(node);
  await expect.poll(() => auditOf(running, "subject=shell")).toMatchObject([{ requestId: "from-the-proxy" }]);
});

test("metrics count what happens, under labels that no caller chooses, and need a token except on their own port", async () => {
  const running = await toolyard({
    servers: { plain: fixture("plain", { max_concurrency: 1 }), broken: { command: "/no/such/program" } },
    settings: { profiles: { default: { allow: ["plain/*"] } } },
    env: { TOOLYARD_METRICS_PORT: "0" },
    cluster: { gateways: 1, workers: 1 },
  });
  const node = await mount(running, "box", { args: ["--metrics-port", "0"] });
  const all = async () => (await Promise.all([...running.processes, node].map(scrape))).join("");
  const missing = (text, lines) => lines.filter((line) => !text.includes(`\n${line}\n`));
  const has = (...lines) => expect.poll(async () => missing(await all(), lines)).toEqual([]);

  const { args, started, open } = gated();
  const calls = [running.call("plain__wait", args)];
  await started();
  calls.push(running.call("plain__fail"), running.call("box__shell", node.risky("x")));
  const approval = await inboxOf(running).next();
  await has(
    'toolyard_queue_depth{server="plain"} 1',
    "toolyard_calls_running 3",
    "toolyard_approvals_pending 1",
    "toolyard_server_processes 2",
  );
  open();
  await inboxOf(running).approve(approval);
  await Promise.all(calls);
  await running.call("made_up_name");
  await (await openWire("legacy", `${running.url}/mcp`)).request("made_up/method");
  await has(
    'toolyard_calls_total{server="plain",method="tools/call",outcome="ok"} 1',
    'toolyard_calls_total{server="plain",method="tools/call",outcome="tool_error"} 1',
    'toolyard_calls_total{server="(nodes)",method="tools/call",outcome="ok"} 1',
    'toolyard_call_duration_seconds_count{server="plain"} 2',
    'toolyard_queue_depth{server="plain"} 0',

    'toolyard_server_state{server="broken",state="down"} 1',
    'toolyard_nodes{state="online"} 1',
    'toolyard_approvals_total{status="approved"} 1',
    'toolyard_node_calls_total{tool="shell",outcome="referred"} 1',
    "toolyard_node_connected 1",
    "toolyard_store_up 1",
  );
  expect(await all()).toContain('toolyard_spares_total{server="plain",result="miss"}');
  await expect
    .poll(() => running.call("plain__pid").then(all), { interval: 500 })
    .toContain('toolyard_spares_total{server="plain",result="hit"}');
  expect(await all()).not.toMatch(/made_up|"box"/);

  const statusFor = async (token) =>
    (await fetch(`${running.url}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} }))
      .status;
  expect([
    await statusFor(),
    await statusFor((await member(running, "ada")).token),
    await statusFor(CLIENT_TOKEN),
  ]).toEqual([401, 403, 200]);
  expect((await fetch(new URL("/api/v1/tools", await portOf(running.gateways[0])))).status).toBe(404);
});

test("profiles and nodes follow config.yaml with no restart, and a broken file changes nothing", async () => {
  const running = await toolyard({
    servers: { plain: fixture("plain") },
    settings: { profiles: { default: {} } },
    cluster: { gateways: 1, workers: 1 },
  });
  const ada = await member(running, "ada");
  const write = (text) => writeFileSync(join(running.home.dir, ".config/toolyard/config.yaml"), text);
  write('profiles: { default: { allow: ["plain/echo"] } }\nnodes: { box: { token: abc } }');
  await expect.poll(ada.toolNames).toEqual(["plain__echo"]);
  await expect.poll(async () => (await running.api("GET", "/nodes/box")).status).toBe(200);
  write("profiles: { default: { alow: [] } }");
  await until(() => running.log().includes("The last good settings stay in use."));
  expect(await ada.toolNames()).toEqual(["plain__echo"]);
  write("session_timeout: 5");
  await until(() => running.log().includes("apply before a restart"));
  expect(await ada.toolNames()).toEqual([]);
});
