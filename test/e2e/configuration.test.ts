import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fixture, home, isAlive, textOf, toolyard } from "./harness.ts";

const only = (...includeTools) => fixture("plain", { includeTools, isolation: "shared" });

test("a bad entry or a missing variable costs only its own server, and is explained", async () => {
  const { toolNames, server, log } = await toolyard({
    servers: {
      broken: { args: ["no command"] },
      keyless: fixture("plain", { env: { KEY: "${NOT_SET_ANYWHERE}" } }),
      off: fixture("plain", { disabled: true }),
      good: only("echo"),
    },
  });

  expect(await toolNames()).toEqual(["good__echo"]);
  expect(await server("broken")).toMatchObject({
    state: "invalid",
    error: expect.stringContaining("command"),
  });
  expect(await server("keyless")).toMatchObject({ error: expect.stringContaining("NOT_SET_ANYWHERE") });
  expect(await server("off")).toMatchObject({ state: "disabled" });
  expect(log()).toMatch(/mcp\.json:3\b.*broken/);
});

test("edits apply with no restart, leave other servers alone, and end a removed server's process", async () => {
  const { home, toolNames, call } = await toolyard({ servers: { kept: only("pid"), gone: only("pid") } });
  const goneProcess = Number(textOf(await call("gone__pid")));
  const survivingPid = Number(textOf(await call("kept__pid")));

  home.writeServers({ fresh: only("echo"), kept: only("pid") });

  await expect.poll(toolNames).toEqual(["fresh__echo", "kept__pid"]);
  await expect.poll(() => isAlive(goneProcess)).toBe(false);
  expect(isAlive(survivingPid)).toBe(true);
});

test("a broken edit keeps the last good configuration until it is mended", async () => {
  const { home, toolNames, log } = await toolyard({ servers: { first: only("echo") } });

  home.writeServers('{\n  "mcpServers": {\n    "second": \n');
  await expect.poll(log).toMatch(/mcp\.json:\d+.*last good configuration/);
  expect(await toolNames()).toEqual(["first__echo"]);

  home.writeServers({ second: only("echo") });
  await expect.poll(toolNames).toEqual(["second__echo"]);
});

test("servers are listed in the file's order, whichever answers first", async () => {
  const { command, args } = fixture("plain");
  const slow = {
    command: "sh",
    args: ["-c", 'sleep 1; exec "$0" "$1"', command, ...args],
    includeTools: ["echo"],
  };

  const { toolNames } = await toolyard({ servers: { slow, quick: only("echo") } });

  expect(await toolNames()).toEqual(["slow__echo", "quick__echo"]);
});

test("after a restart the stored catalog is listed before its server has answered", async () => {
  const folder = home();
  const script = join(folder.dir, "server.mjs");
  symlinkSync(fixture("plain").args[0], script);
  const command = 'if [ -e "$1" ]; then exec "$0" "$1"; else exec sleep 60; fi';
  folder.writeServers({
    s: { command: "sh", args: ["-c", command, process.execPath, script], includeTools: ["echo"] },
  });
  await (await toolyard({ home: folder })).stop();
  rmSync(script);

  const { toolNames, server } = await toolyard({ home: folder, settle: false });

  expect(await toolNames()).toEqual(["s__echo"]);
  expect(await server("s")).toMatchObject({ state: "starting" });
});

test("the naming settings shape the catalog, and what they change is logged", async () => {
  const { toolNames, call, server, log } = await toolyard({
    settings: { tool_names: { separator: "_", max_length: 16, on_invalid: "skip" } },
    servers: {
      plain: only("echo", "surroundings"),
      "my server": only("echo"),
      early: { ...only("surroundings"), prefix: false, env: { WHO: "early" } },
      late: { ...only("surroundings"), prefix: false, env: { WHO: "late" } },
    },
  });

  expect(await toolNames()).toEqual(["plain_echo", "surroundings"]);
  expect(JSON.parse(textOf(await call("surroundings"))).env.WHO).toBe("late");
  expect(await server("my server")).toMatchObject({ state: "skipped" });
  expect(log()).toMatch(/surroundings.* is skipped/);
  expect(log()).toMatch(/takes the place of the one from server .*early/);
});
