import { expect, test } from "vitest";
import { fixture, home, textOf, toolyard } from "../e2e/harness.ts";
import { gated, jobsAt } from "../e2e/jobs-harness.ts";

const servers = { s: fixture("plain") };

test("a job that a command left runs once a gateway serves the same servers file", async () => {
  const user = home({ servers });
  const detached = await user.run(["mcp", "run", "--detach", "s", "echo"]);
  const id = detached.stdout.trim();
  expect(detached).toMatchObject({ code: 0, stderr: expect.stringContaining("toolyard serve") });

  const other = await toolyard({ home: user, args: ["--mcp-config", home({ servers }).serversFile] });
  const others = jobsAt(other);
  await others.ended(await others.submit("s__echo"));
  expect((await other.api("GET", `/jobs/${id}`)).body.status).toBe("queued");

  await toolyard({ home: user });
  expect(await user.run(["job", "wait", id])).toMatchObject({ code: 0, stdout: "{}\n" });
});

test("SIGTERM lets a running job end, and its result is there after the restart", async () => {
  const first = await toolyard({ servers });
  const tool = gated();
  const id = await jobsAt(first).submit("s__wait", tool.args);
  await tool.started();

  const stopped = first.stop();
  await expect.poll(first.log).toContain("stopping");
  tool.open();
  await stopped;

  expect(textOf((await jobsAt(await toolyard({ home: first.home })).get(id)).result)).toBe("done");
});
