import { expect, test } from "vitest";
import { ADMIN_TOKEN, fixture, toolyard } from "./harness.ts";
import { auditOf } from "./hub-harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";
import { member, OPEN } from "./team-harness.ts";

const servers = { plain: fixture("plain", { isolation: "shared" }), Reports: fixture("reporting") };
const start = () => toolyard({ servers, settings: OPEN, cluster: { gateways: 1, workers: 1 } });

test("the log's filters take what is displayed, in any letter case, and usage counts the same calls", async () => {
  const running = await start();
  const ada = await member(running, "Ada");
  await ada.call("Reports__Report");
  await ada.call("plain__fail");
  await ada.call("plain__invented");
  await running.call("plain__echo", {}, { headers: { "user-agent": "My Editor/2" } });
  const subjects = async (query, reader = running) =>
    (await auditOf(reader, `action=Tools/Call&${query}`)).map(({ subject }) => subject);

  expect(await subjects("user=aDA&outcome=Tool error")).toEqual(["fail"]);
  expect(await subjects("server=reports&subject=report", ada)).toEqual(["Report"]);
  expect(await subjects("subject=REPORTS/report")).toEqual(["Report"]);
  expect(await subjects("client=editor")).toEqual(["echo"]);
  expect(await subjects("outcome=any_failure")).toEqual(["invented", "fail"]);

  const usage = async (query) => (await running.api("GET", `/audit/usage?${query}`)).body;
  expect(await usage("by=user")).toMatchObject({
    coverage: { expiredDays: 0, uncountedCalls: 0 },
    total: { calls: 4, errors: 2 },
    rows: [{ name: "Ada", calls: 3, errors: 2 }, { calls: 1 }],
  });
  expect(await usage("by=tool&sort=errors&search=PLAIN&limit=1&days=90")).toMatchObject({
    coverage: { expiredDays: 59 },
    rows: [{ name: "plain/fail", calls: 1, errors: 1 }],
    rowCount: 2,
  });
  const [plain, ...others] = (await running.api("GET", "/audit/unused-tools")).body.servers;
  expect([plain.toolCount - plain.unused.length, plain.unused.includes("pid"), others]).toEqual([
    2,
    true,
    [],
  ]);
  for (const path of ["usage", "unused-tools"])
    expect((await ada.api("GET", `/audit/${path}`)).status).toBe(403);
});

test("a job keeps its output through a cancellation, and its masked arguments after its end", async () => {
  const { submit, get, cancel, ended } = jobsAt(await start());
  const lines = Array.from({ length: 8 }, (_, at) => `line ${at}`);
  const output = `${lines.join("\n")}\n`;
  const { gate } = gated().args;

  const id = await submit("Reports__Report", { lines, gate, password: "hunter2" });
  await expect.poll(() => get(id)).toMatchObject({ status: "running", output });
  await cancel(id);

  const job = await ended(id);
  expect(job).toMatchObject({ status: "cancelled", output, client: "node", address: "127.0.0.1" });
  expect(JSON.parse(job.arguments)).toMatchObject({ lines, password: "********" });

  const long = await submit("Reports__Report", { lines: ["first", "x".repeat(40_000), "last"], gate });
  await expect.poll(async () => (await get(long)).output).toMatch(/^\[…]\nx+\nlast\n$/);
  expect((await cancel(long)).body.output).toHaveLength(32_000);
  expect((await ended(await submit("Reports__Report", { lines }))).output).toBeUndefined();
});

test("jobs are found by person, client, server, tool, status and time, a page at a time", async () => {
  const running = await start();
  const ada = jobsAt(running, (await member(running, "Ada")).token);
  const admin = jobsAt(running, ADMIN_TOKEN);
  const echo = await admin.ended(await admin.submit("plain__echo"));
  const fail = await ada.ended(await ada.submit("plain__fail"));
  const report = await ada.ended(await ada.submit("Reports__Report"));
  const found = async (query, jobs = admin) => (await jobs.list(`?${query}`)).jobs.map(({ id }) => id);

  expect(await found("user=ada&status=finished&client=NOD")).toEqual([report.id, fail.id]);
  expect(await found("tool=reports/report")).toEqual([report.id]);
  expect(await found("server=PLAIN", ada)).toEqual([fail.id]);
  expect([await found("user=admin", ada), await found("client=other")]).toEqual([[], []]);
  expect(await found(`since=${fail.createdAt}&until=${report.createdAt}`)).toEqual([fail.id]);
  const { next } = await admin.list("?server=plain&limit=1");
  expect(await found(`server=plain&before=${next}`)).toEqual([echo.id]);
});
