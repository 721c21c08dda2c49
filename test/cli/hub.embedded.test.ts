import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { refusal } from "../e2e/cli-harness.ts";
import { toolyard } from "../e2e/harness.ts";
import { mount } from "../e2e/hub-harness.ts";
import { devBox } from "../e2e/node-harness.ts";
import { TOOLYARD } from "../support/home.mjs";
import { start } from "../support/processes.mjs";

test("the command that node add prints mounts a node, whose command is approved from the command line", async () => {
  const running = await toolyard();
  // With no --url, each command is a process of its own on the gateway's data directory.
  const run = (...args) => running.home.run(args, { env: { TOOLYARD_PUBLIC_URL: running.url } });
  const added = await run("node", "add", "box", "--tools", "shell");
  expect(await run("node", "test", "box")).toEqual(refusal(1, "It has never been connected."));

  const box = devBox();
  mkdirSync(box.at("bin"));
  writeFileSync(box.at("bin/toolyard"), `#!/bin/sh\nexec "${process.execPath}" "${TOOLYARD}" "$@"\n`);
  chmodSync(box.at("bin/toolyard"), 0o755);
  const node = start("sh", ["-c", added.stdout], {
    cwd: box.dir,
    detached: true,
    env: { HOME: box.dir, PATH: `${box.at("bin")}:${process.env.PATH}` },
  });
  onTestFinished(() => node.hasExited || process.kill(-node.pid, "SIGKILL"));
  await node.printed(/connected to the hub as/);
  expect(statSync(box.at(".config/toolyard/box.token")).mode & 0o777).toBe(0o600);
  expect((await run("node", "test", "box")).stdout).toMatch(/^Node "box" listed 1 tool in \d+ ms/);
  expect((await run("node", "list")).stdout).toMatch(/box +admin +reverse +shared +online +1 tool/);

  const calling = running.home.start(["mcp", "run", "box", "shell", "command=echo 'ran\u202e' # \u001b[2K"]);
  onTestFinished(() => calling.stop());
  const [, id] = await calling.printed(/Waiting for approval (\w+), because/);
  const listed = (await run("approval", "list")).stdout;
  expect(listed).toContain(`${id}  admin calls box/shell`);
  expect(listed).toContain(`arguments: {"command":"echo 'ran\\u{202e}' # \\u001b[2K"}`);
  expect((await run("approval", "approve", id)).stdout).toContain("approved by admin");
  expect([await calling.exited, calling.stdout]).toEqual([0, expect.stringContaining("ran")]);
  expect(await run("approval", "deny", id)).toEqual(
    refusal(1, "It is too late: this was approved by admin."),
  );

  await mount(running, "files", { box });
  const writes = ["a", "b"].map((name) =>
    running.call("files__write_file", { path: box.at(`private/${name}`), content: "text\n" }),
  );
  const waitingIds = async () => (await running.api("GET", "/approvals")).body.approvals.map((one) => one.id);
  await expect.poll(waitingIds, { timeout: 10_000 }).toHaveLength(2);
  const denied = (await run("approval", "deny", ...(await waitingIds()))).stdout;
  expect(denied.match(/denied by admin|would create the file|\| \+text/g)).toHaveLength(6);
  await Promise.all(writes);
  const ended = await run("approval", "list", "--status", "ended", "--limit", "500", "--json");
  expect(JSON.parse(ended.stdout).approvals).toHaveLength(3);
  expect((await run("node", "command", "box", "--tools", "grep")).stdout).toMatch(
    /^TOOLYARD_HUB.* --tools grep /,
  );

  expect(JSON.parse((await run("node", "add", "next", "--json")).stdout)).toMatchObject({
    id: "next",
    token: expect.stringMatching(/^ty_node_/),
  });
  expect(await box.run(["serve", "mcp", "--tools", "shell", "--hub-url", running.url])).toEqual(
    refusal(2, "A reverse node needs"),
  );
  expect(await box.run(["serve", "mcp", "--tools", "shell", "--token", "t", "--hub-token", "t"])).toEqual(
    refusal(1, "must differ"),
  );
  await run("node", "remove", "box");
  expect(await node.exited).toBe(1);
});
