import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, fixture, isAlive, ONE_PROCESS, openWire, textOf, toolyard } from "./harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";
import { member, OPEN } from "./team-harness.ts";

const ONE_OF_EACH = { cluster: { gateways: 1, workers: 1 } };
const cli = ({ home, url }, ...args) =>
  home.run([...args, "--url", url], { env: { TOOLYARD_TOKEN: ADMIN_TOKEN } });

test("a member's long jobs leave room for a colleague's calls, and for their job", async () => {
  const servers = { s: fixture("plain", { isolation: "shared", max_concurrency: 8 }) };
  const running = await toolyard({ servers, settings: OPEN, ...ONE_OF_EACH });
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  const tool = gated();
  for (let count = 0; count < 12; count++) await jobsAt(running, ada.token).submit("s__wait", tool.args);
  await tool.started(6);

  const bobs = jobsAt(running, bob.token);
  expect((await bobs.ended(await bobs.submit("s__echo"))).status).toBe("succeeded");
  expect(textOf(await bob.call("s__echo"))).toBe("{}");
  expect(tool.runs()).toHaveLength(6);

  expect((await cli(running, "job", "cancel", "--user", "ada")).stdout).toBe("Cancelled 12 jobs.\n");
  expect((await cli(running, "job", "delete", "--all")).stdout).toBe("Deleted 13 jobs.\n");
  expect((await cli(running, "job", "cancel")).stderr).toContain("Give one of");
});

test("a call that times out behind a job is told that it was never sent", async () => {
  const servers = { s: fixture("plain", { isolation: "shared", max_concurrency: 1, timeout: 1 }) };
  const running = await toolyard({ servers, ...ONE_PROCESS });
  const tool = gated();
  await jobsAt(running).submit("s__wait", tool.args);
  await tool.started();

  for (const gateway of running.gateways.keys())
    expect((await running.call("s__echo")).detail, `gateway ${gateway}`).toContain("It was never sent");
  tool.open();
});

test.each(["disable", "remove"])("user %s ends their jobs and their connections", async (command) => {
  const running = await toolyard({
    servers: { s: fixture("plain", { max_concurrency: 1 }) },
    settings: OPEN,
    ...ONE_PROCESS,
  });
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  const pidOf = async ({ token }) =>
    Number(textOf(await (await openWire("legacy", `${running.url}/mcp`, { token })).call("s__pid")));
  const [adas, bobs] = [await pidOf(ada), await pidOf(bob)];
  const tool = gated();
  for (let count = 0; count < 3; count++) await jobsAt(running, ada.token).submit("s__wait", tool.args);
  const inJob = await tool.started();

  expect((await cli(running, "user", command, "ada")).code).toBe(0);

  await expect.poll(() => [adas, inJob, bobs].map(isAlive)).toEqual([false, false, true]);
  const { jobs } = await jobsAt(running, ADMIN_TOKEN).list();
  expect(jobs.map(({ status }) => status)).toEqual(Array(3).fill("cancelled"));
  expect((await ada.api("GET", "/me")).status).toBe(401);
  await cli(running, "user", "enable", "ada");
  expect((await ada.api("GET", "/me")).status).toBe(command === "disable" ? 200 : 401);
});

test("an unknown method counts against the rate limit, is stored short, and forges no row", async () => {
  const settings = { profiles: { default: { rate_limit: { calls: 2, seconds: 600 } } } };
  const running = await toolyard({ settings, ...ONE_OF_EACH });
  const wire = await openWire("legacy", `${running.url}/mcp`, {
    token: (await member(running, "ada")).token,
  });

  const statuses = [];
  for (const method of ["x\n2026-01-01  admin  user.add", "m".repeat(2 ** 20), "third"])
    statuses.push((await wire.post({ id: 1, method, params: {} })).status);

  expect(statuses).toEqual([200, 200, 429]);
  const lines = (await cli(running, "audit", "--user", "ada")).stdout.trimEnd().split("\n");
  expect(lines).toHaveLength(4);
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThan(200);
});

test("a config file that is empty for a moment changes nothing", async () => {
  const running = await toolyard({ servers: { s: fixture("plain") }, settings: OPEN });
  const wire = await openWire("legacy", `${running.url}/mcp`, {
    token: (await member(running, "ada")).token,
  });
  await wire.call("s__set", { value: "kept" });

  writeFileSync(running.home.serversFile, "");
  writeFileSync(join(dirname(running.home.serversFile), "config.yaml"), "\n");

  await expect.poll(running.log).toMatch(/mcp\.json: is empty/);
  await expect.poll(running.log).toMatch(/config\.yaml: is empty/);
  expect(textOf(await wire.call("s__get"))).toBe("kept");
  running.home.writeServers({});
  await expect.poll(running.toolNames).toEqual([]);
});
