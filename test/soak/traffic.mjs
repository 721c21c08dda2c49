import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { textOf } from "../support/api-client.mjs";
import { until } from "../support/processes.mjs";
import { openResumableWire } from "../support/resumable-wire.mjs";
import { fixture } from "../support/servers.mjs";
import { openWire } from "../support/wire.mjs";

/** Retention is seconds instead of hours, so that a run sees stored records expire many times over. */
export const SETTINGS = { session_timeout: 30, job_retention: 30, audit: { retention: 60 } };

export const serversAround = (remoteUrl) => ({
  shared: fixture("plain", { isolation: "shared" }),
  fresh: fixture("plain"),
  session: fixture("plain", { isolation: "session", idle_timeout: 10 }),
  crashing: fixture("plain", { isolation: "shared" }),
  slow: fixture("slow", { isolation: "shared" }),
  hasty: fixture("slow", { isolation: "shared", timeout: 1 }),
  many: fixture("many", { args: ["500"], isolation: "shared" }),
  stepping: fixture("stepping", { args: ["/dev/null"], isolation: "shared" }),
  remote: { url: remoteUrl },
});

/** By name, what clients do and the milliseconds that they pause between times. Each throws on a wrong answer. */
export async function activitiesAt(toolyard) {
  const { token } = toolyard;
  const open = (era) => openWire(era, `${toolyard.url}/mcp`, { token });
  const api = (method, path, body) => toolyard.api(method, path, body, { token });
  const call = (tool, args, options) => toolyard.call(tool, args, { token, ...options });
  const [modern, legacy] = await Promise.all([open("modern"), open("legacy")]);
  const resumable = await openResumableWire(`${toolyard.url}/mcp`, { token });
  let serial = 0;

  async function echo(send, server, length = 1000) {
    const args = { message: String(serial++).padEnd(length) };
    assert.equal(textOf(await send(`${server}__echo`, args)), JSON.stringify(args));
  }

  const activities = {
    "modern calls": [20, () => echo(modern.call, "shared")],
    "legacy calls": [20, () => echo(legacy.call, "shared")],
    "API calls": [20, () => echo(call, "shared")],
    "1 MB results": [2000, () => echo(modern.call, "shared", 1e6)],
    "fresh processes": [1000, () => echo(modern.call, "fresh")],
    "calls to an HTTP server": [
      200,
      async () => assert.match(textOf(await modern.call("remote__echo", { text: "far" })), /far/),
    ],
    "sessions abandoned after a search": [
      200,
      async () => {
        const found = await (await open("legacy")).call("tool_search", {
          names: [`many__tool_${serial++ % 500}`],
        });
        assert.match(textOf(found), /many__tool_/);
      },
    ],
    "sessions abandoned with a process": [2000, async () => echo((await open("legacy")).call, "session")],
    "streams dropped": [
      100,
      async () => {
        const { headers } = await open("legacy");
        const stream = await fetch(`${toolyard.url}/mcp`, { headers });
        assert.equal(stream.status, 200);
        await sleep(100);
        await stream.body.cancel();
      },
    ],
    "callers that leave mid-call": [
      200,
      () => assert.rejects(call("slow__sleep", { ms: 2000 }, { signal: AbortSignal.timeout(100) })),
    ],
    "calls that time out": [
      1000,
      async () => assert.equal((await call("hasty__sleep", { ms: 3000 })).code, "timeout"),
    ],
    "crashes of a shared server": [
      5000,
      async () => {
        assert.ok((await call("crashing__crash")).code);
        await until(async () => (await call("crashing__pid")).content, "the server to come back", 60_000);
      },
    ],
    "crashes of a fresh process": [5000, async () => assert.ok((await call("fresh__crash")).code)],
    jobs: [
      500,
      async () => {
        const { id } = (await api("POST", "/jobs", { tool: "slow__sleep", arguments: { ms: 100 } })).body;
        const ended = await until(() => api("GET", `/jobs/${id}`).then(({ body }) => body.endedAt && body));
        assert.equal(ended.status, "succeeded");
      },
    ],
    tasks: [
      500,
      async () => {
        const params = { name: "shared__echo", arguments: { serial: serial++ }, task: {} };
        const { task } = await legacy.result("tools/call", params);
        const result = await legacy.result("tasks/result", { taskId: task.taskId });
        assert.equal(textOf(result), JSON.stringify(params.arguments));
      },
    ],
    scripts: [
      500,
      async () => {
        const code = `return (await tools.shared.echo({ answer: 21 })).answer * 2`;
        assert.equal(textOf((await api("POST", "/scripts", { code })).body), "42");
      },
    ],
    "streams cut and resumed": [
      500,
      async () => {
        const id = `work ${serial++}`;
        const work = { name: "stepping__work", arguments: { id, steps: 3, stepMs: 100 } };
        const params = { ...work, _meta: { progressToken: id } };
        const stream = await resumable.stream({ id, method: "tools/call", params });
        const first = await stream.next();
        stream.cut();
        const messages = await (await resumable.resume(first.id)).messages();
        assert.equal(textOf(messages.at(-1).result), id);
      },
    ],
    "searches that teach": [
      200,
      async () => {
        assert.equal((await api("GET", `/tools/search?q=echo+word${serial++}`)).status, 200);
        await echo(call, "shared");
      },
    ],
    "servers added and removed": [
      5000,
      async () => {
        const definition = fixture("plain", { isolation: "shared" });
        assert.equal((await toolyard.api("POST", "/servers", { name: "passing", definition })).status, 201);
        await until(async () => (await call("passing__pid")).content, "the new server to answer");
        assert.equal((await toolyard.api("DELETE", "/servers/passing")).status, 204);
      },
    ],
    "bad requests": [
      200,
      async () => {
        assert.equal((await call("shared__echo", {}, { token: `ty_wrong${serial++}` })).status, 401);
        assert.equal((await call(`shared__unknown${serial++}`)).status, 404);
        assert.equal((await api("POST", "/tools/shared__echo/call", "{")).status, 400);
      },
    ],
  };
  return Object.entries(activities).map(([name, [pauseMs, act]]) => ({ name, pauseMs, act }));
}
