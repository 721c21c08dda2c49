// @module-tag cross-replica
import { expect, test } from "vitest";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { serveSdk2Http } from "../fixtures/sdk-http.mjs";
import {
  ADMIN_TOKEN,
  CLIENT_TOKEN,
  fixture,
  home,
  isAlive,
  messagesOf,
  textOf,
  toolyard,
  until,
} from "./harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";

const servers = { s: fixture("plain") };

test("a job is accepted, reports progress, outlasts a call's timeout, and keeps its result", async () => {
  const running = await toolyard({ servers: { s: fixture("plain", { timeout: 0.001 }) } });
  const { post, get, ended } = jobsAt(running);
  const tool = gated();

  const { status, headers, body } = await post({ tool: "s__wait", arguments: tool.args });

  expect([status, headers.get("location")]).toEqual([202, `/api/v1/jobs/${body.id}`]);
  await expect
    .poll(() => get(body.id))
    .toMatchObject({ status: "running", progress: { progress: 1, total: 2 } });
  tool.open();
  const job = await ended(body.id);
  expect(job).toMatchObject({ status: "succeeded", tool: "s__wait", server: "s", owner: "client" });
  expect([textOf(job.result), tool.runs().length]).toEqual(["done", 1]);
});

test("each way of going wrong has its status, and a bad submission is refused", async () => {
  const { submit, ended, post } = jobsAt(await toolyard({ servers, settings: { job_timeout: 3 } }));
  const tool = gated();
  const ids = [await submit("s__fail"), await submit("s__crash"), await submit("s__wait", tool.args)];

  expect(await Promise.all(ids.map(ended))).toMatchObject([
    { status: "failed", result: { isError: true } },
    { status: "interrupted", problem: { code: "outcome_unknown" } },
    { status: "failed", problem: { code: "timeout", detail: expect.stringContaining("job_timeout") } },
  ]);
  await expect.poll(() => tool.runs().filter(isAlive)).toEqual([]);
  expect((await post({ tool: "s__ecko" })).body).toMatchObject({
    status: 404,
    detail: expect.stringContaining("s__echo"),
  });
  expect((await post({ tool: "s__echo", args: {} })).status).toBe(400);
});

test("a job can be followed as an event stream, which ends with it", async () => {
  const running = await toolyard({ servers });
  const tool = gated();
  const id = await jobsAt(running).submit("s__wait", tool.args);
  const headers = { authorization: `Bearer ${CLIENT_TOKEN}` };
  const seen = [];

  for await (const job of messagesOf(await fetch(`${running.url}/api/v1/jobs/${id}/events`, { headers }))) {
    seen.push(job);
    if (job.progress) tool.open();
  }

  expect(seen.slice(-2)).toMatchObject([
    { id, status: "running", progress: { progress: 1 } },
    { id, status: "succeeded", result: { content: [{ text: "done" }] } },
  ]);
});

test("cancelling stops a running job, keeps a queued one from running, and leaves an ended one", async () => {
  const logFile = scratch()("log");
  const remote = { url: (await serveSdk2Http()).url };
  const running = await toolyard({
    servers: { s: fixture("plain", { max_concurrency: 1 }), remote },
    cluster: { workers: 1 },
  });
  const { submit, cancel, ended } = jobsAt(running);
  const tool = gated();
  const first = await submit("s__wait", tool.args);
  const pid = await tool.started();
  const [queued, far] = [await submit("s__wait", tool.args), await submit("remote__wait", { logFile })];
  await until(() => linesOf(logFile)[0]);

  for (const id of [queued, first, far]) expect((await cancel(id)).body.status).toBe("cancelled");

  await expect.poll(() => [isAlive(pid), linesOf(logFile)]).toEqual([false, ["started", "cancelled"]]);
  const { id } = await ended(await submit("s__echo"));
  expect(tool.runs()).toEqual([pid]);
  expect((await cancel(id)).body.status).toBe("succeeded");
});

test("jobs wait for a busy server, however short its queue, and each runs once", async () => {
  const { submit, ended } = jobsAt(
    await toolyard({
      servers: { s: fixture("plain", { isolation: "shared", max_concurrency: 1, max_queue: 0 }) },
    }),
  );
  const tool = gated();
  const ids = await Promise.all(Array.from({ length: 6 }, () => submit("s__wait", tool.args)));
  await tool.started();

  tool.open();

  expect((await Promise.all(ids.map(ended))).map(({ status }) => status)).toEqual(Array(6).fill("succeeded"));
  expect(tool.runs()).toHaveLength(6);
});

test("an Idempotency-Key gives retries the same job, for one owner and one request", async () => {
  const running = await toolyard({ servers });
  const { post, ended } = jobsAt(running);
  const tool = gated();
  const body = { tool: "s__wait", arguments: tool.args };
  const reordered = { ...body, arguments: { gate: tool.args.gate, started: tool.args.started } };
  tool.open();

  const retries = await Promise.all([body, body, reordered, body].map((each) => post(each, "key")));
  const { id } = await ended(retries[0].body.id);
  retries.push(await post(body, "key"));

  expect(retries.map((reply) => [reply.status, reply.body.id])).toEqual(Array(5).fill([202, id]));
  expect(tool.runs()).toHaveLength(1);
  expect((await post({ tool: "s__echo" }, "key")).status).toBe(409);
  expect((await jobsAt(running, ADMIN_TOKEN).post({ tool: "s__echo" }, "key")).body.id).not.toBe(id);
});

test("a job is its owner's and an admin's alone, and lists come newest first, in pages", async () => {
  const running = await toolyard({ servers });
  const [client, admin] = [jobsAt(running), jobsAt(running, ADMIN_TOKEN)];
  const { id: done } = await client.ended(await client.submit("s__echo"));
  const { id: failed } = await client.ended(await client.submit("s__fail"));
  const admins = await admin.submit("s__echo");
  const idsOf = ({ jobs, more }) => [...jobs.map(({ id }) => id), more];

  expect(idsOf(await client.list())).toEqual([failed, done, false]);
  expect(idsOf(await admin.list("?limit=2"))).toEqual([admins, failed, true]);
  expect(idsOf(await admin.list(`?before=${failed}`))).toEqual([done, false]);
  expect(idsOf(await client.list("?status=failed"))).toEqual([failed, false]);
  const events = await running.api("GET", `/jobs/${admins}/events`, undefined, { token: CLIENT_TOKEN });
  expect([(await client.get(admins)).status, (await client.cancel(admins)).status, events.status]).toEqual([
    404, 404, 404,
  ]);
  expect((await admin.get(done)).status).toBe("succeeded");
});

test("a job expires after job_retention", async () => {
  const { submit, ended, get, list } = jobsAt(await toolyard({ servers, settings: { job_retention: 4 } }));
  const { id } = await ended(await submit("s__echo"));

  await expect.poll(() => get(id)).toMatchObject({ status: 404 });
  expect((await list()).jobs).toEqual([]);
});

test("a restart of everything interrupts the running job, runs the queued one, and keeps the ended one", async () => {
  const options = { cluster: { workers: 1 } };
  const first = await toolyard({ servers: { s: fixture("plain", { max_concurrency: 1 }) }, ...options });
  const before = jobsAt(first);
  const tool = gated();
  const { id: done } = await before.ended(await before.submit("s__echo", { big: 1 }));
  const cut = await before.submit("s__wait", tool.args);
  await tool.started();
  const queued = await before.submit("s__echo", { kept: true });

  await first.stop("SIGKILL");
  const { ended } = jobsAt(await toolyard({ home: first.home, ...options }));

  expect(await ended(cut)).toMatchObject({
    status: "interrupted",
    problem: { detail: expect.stringContaining("not run again") },
  });
  expect([textOf((await ended(done)).result), textOf((await ended(queued)).result)]).toEqual([
    '{"big":1}',
    '{"kept":true}',
  ]);
  expect(tool.runs()).toHaveLength(1);
});

test("the command starts, lists, waits for and cancels jobs", async () => {
  const { url } = await toolyard({ servers });
  const { run } = home({ env: { TOOLYARD_URL: url, TOOLYARD_TOKEN: CLIENT_TOKEN } });
  const detach = async (...words) => (await run(["mcp", "run", "--detach", "s", ...words])).stdout.trim();
  const [quick, endless] = await Promise.all([detach("echo", '{"row":7}'), detach("wait")]);

  expect(await run(["job", "wait", quick])).toMatchObject({ code: 0, stdout: '{"row":7}\n' });
  expect((await run(["job", "list"])).stdout).toMatch(new RegExp(`${quick} +succeeded +s +echo`));
  const waiting = run(["job", "wait", endless]);
  expect((await run(["job", "cancel", endless])).code).toBe(0);
  expect(await waiting).toMatchObject({ code: 1, stderr: expect.stringContaining("cancelled") });
  expect(await run(["job", "cancel", quick])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("succeeded"),
  });
  expect((await run(["mcp", "run", "--detach", "s", "echo", "pid"])).code).toBe(2);
});
