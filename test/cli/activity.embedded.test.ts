import { expect, test } from "vitest";
import { ADMIN_TOKEN, fixture, home, toolyard } from "../e2e/harness.ts";
import { gated, jobsAt } from "../e2e/jobs-harness.ts";

test("the commands show usage, why a call failed, and a cancelled job's output", async () => {
  const running = await toolyard({ servers: { plain: fixture("plain"), reports: fixture("reporting") } });
  const { run } = home({ env: { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: ADMIN_TOKEN } });
  await running.call("plain__echo");
  await running.call("plain__invented");
  const jobs = jobsAt(running);
  const id = await jobs.submit("reports__Report", { lines: ["one", "two"], gate: gated().args.gate });
  await expect.poll(() => jobs.get(id)).toHaveProperty("output");
  await jobs.cancel(id);

  const [usage, unused, failures, listed, waited] = await Promise.all(
    [
      "usage --by tool --days 90",
      "usage --unused",
      "audit --outcome any_failure --client node --json",
      "job list --server plain --since 1h",
      `job wait ${id}`,
    ].map((line) => run(line.split(" "))),
  );

  expect(usage).toMatchObject({
    stdout: expect.stringMatching(/plain\/echo +1 +0/),
    stderr: expect.stringContaining("There are no figures before"),
  });
  expect([unused.stdout.includes("pid"), unused.stdout.includes("echo")]).toEqual([true, false]);
  expect(JSON.parse(failures.stdout).entries).toMatchObject([
    { subject: "invented", reason: expect.stringContaining("Unknown tool") },
  ]);
  expect(listed.stdout).toContain("No jobs.");
  expect(waited.stderr).toBe("one\ntwo\nerror: The job was cancelled.\n");
});
