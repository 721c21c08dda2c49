import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  CLIENT_KINDS,
  client,
  fixture,
  home,
  isAlive,
  openWire,
  textOf,
  toolyard,
  until,
} from "../e2e/harness.ts";
import { linesOf, scratch } from "../fixtures/scratch.mjs";

const FAILURE = "toolyard/failure";
const grown = (pids, count = 2) => until(() => linesOf(pids).length >= count, "the tree to grow");

/** Each line of the file is a server's pid or a grandchild's command. */
function living(pids) {
  const commands = execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).split("\n");
  const isRunning = (line) => commands.some((command) => command.endsWith(line.split(" ")[1]));
  return linesOf(pids).filter((line) => (line.startsWith("sleep") ? isRunning(line) : isAlive(Number(line))));
}

async function expectEnded(pids) {
  expect(linesOf(pids)).not.toEqual([]);
  await expect.poll(() => living(pids)).toEqual([]);
}

test("P1: a grandchild that ignores SIGTERM ends with its call, however the call ends", async () => {
  const file = scratch();
  const { call } = await toolyard({
    servers: { tree: fixture("tree"), brief: fixture("tree", { timeout: 4 }) },
  });

  const [finished, detached, crashed, late] = await Promise.all([
    call("tree__branch", { pids: file("finished") }),
    call("tree__branch", { pids: file("detached"), ownGroup: true }),
    call("tree__crash", { pids: file("crashed") }),
    call("brief__hang", { pids: file("late") }),
  ]);

  expect([textOf(finished), textOf(detached)]).toEqual(["done", "done"]);
  expect([crashed.code, late.code]).toEqual(["outcome_unknown", "timeout"]);
  for (const outcome of ["finished", "detached", "crashed", "late"]) await expectEnded(file(outcome));
  expect(linesOf(file("crashed"))).toHaveLength(2);
});

test("under fresh, cancellation by any client ends the process tree, and no other call's", async () => {
  const file = scratch();
  const { url, call } = await toolyard({
    servers: { tree: fixture("tree", { isolation: "fresh", timeout: 600 }) },
  });
  const callers = { api: (pids, signal) => call("tree__hang", { pids }, { signal }) };
  for (const kind of CLIENT_KINDS) {
    const connected = await client(kind, `${url}/mcp`);
    callers[kind] = (pids, signal) => {
      const params = { name: "tree__hang", arguments: { pids } };
      return kind === "SDK 1"
        ? connected.callTool(params, undefined, { signal })
        : connected.callTool(params, { signal });
    };
  }
  const calls = Object.entries({ ...callers, bystander: callers.api }).map(([name, start]) => {
    const controller = new AbortController();
    start(file(name), controller.signal).catch(() => {});
    return { pids: file(name), controller };
  });
  for (const { pids } of calls) await grown(pids);
  const bystander = calls.pop();

  for (const { controller } of calls) controller.abort();

  for (const { pids } of calls) await expectEnded(pids);
  expect(living(bystander.pids)).toHaveLength(2);
  bystander.controller.abort();
});

test("P1: 50 clients that vanish in mid-call leave no process, and never had one each", async () => {
  const pids = scratch()("pids");
  const tree = fixture("tree", { isolation: "fresh", max_concurrency: 3, timeout: 600 });
  const { url, processes, call } = await toolyard({ servers: { tree } });
  const vanishing = new AbortController();
  const wire = await openWire("modern", `${url}/mcp`);
  const calls = Array.from({ length: 50 }, () =>
    wire.call("tree__hang", { pids }, { signal: vanishing.signal }),
  );
  await grown(pids, 6);
  expect(linesOf(pids).length).toBeLessThanOrEqual(6 * processes.length);

  vanishing.abort();
  await Promise.allSettled(calls);

  expect(textOf(await call("tree__branch", { pids }))).toBe("done");
  await expectEnded(pids);
});

test("P1: a cancelled call keeps its conversation's process, whose whole tree ends with the conversation", async () => {
  const pids = scratch()("pids");
  const { url } = await toolyard({ servers: { tree: fixture("tree", { timeout: 600 }) } });
  const wire = await openWire("legacy", `${url}/mcp`);
  const vanishing = new AbortController();
  const hanging = wire.call("tree__hang", { pids }, { signal: vanishing.signal });
  await grown(pids);

  vanishing.abort();
  await hanging.catch(() => {});
  await wire.call("tree__branch", { pids });
  const [server, , sameServer] = linesOf(pids);
  expect(sameServer).toBe(server);

  await wire.end();
  await expectEnded(pids);
});

test("P1: of 50 sessions that vanish, a cap bounds the processes and an idle expiry ends them", async () => {
  const file = scratch();
  const options = { isolation: "session", max_sessions: 3 };
  const { url, processes } = await toolyard({
    servers: {
      capped: fixture("tree", options),
      expiring: fixture("tree", { ...options, idle_timeout: 0.5 }),
    },
  });
  const wires = await Promise.all(Array.from({ length: 50 }, () => openWire("legacy", `${url}/mcp`)));
  const branchAll = (name) =>
    Promise.all(wires.map((wire) => wire.call(`${name}__branch`, { pids: file(name) })));

  const refused = (await branchAll("capped")).filter(({ isError }) => isError);
  await branchAll("expiring");

  expect(50 - refused.length).toBeLessThanOrEqual(3 * processes.length);
  for (const result of refused) {
    expect([result._meta[FAILURE], textOf(result)]).toEqual([
      "overloaded",
      expect.stringContaining("max_sessions"),
    ]);
  }
  await expectEnded(file("expiring"));
  expect(living(file("capped"))).toHaveLength(2 * (50 - refused.length));

  await Promise.all(wires.map((wire) => wire.end()));
  await expectEnded(file("capped"));
});

test.each(["SIGTERM", "SIGKILL"])(
  "P1: no process outlives Toolyard's %s, under any isolation",
  async (signal) => {
    const pids = scratch()("pids");
    const modes = ["auto", "fresh", "session", "shared"];
    const servers = Object.fromEntries(modes.map((isolation) => [isolation, fixture("tree", { isolation })]));
    const { call, stop } = await toolyard({ servers, settings: { drain_timeout: 0 } });
    const calls = Promise.allSettled(modes.map((mode) => call(`${mode}__hang`, { pids })));
    await grown(pids, 8);
    expect(living(pids)).toHaveLength(8);

    await stop(signal);

    await calls;
    await expectEnded(pids);
  },
);

test.runIf(process.platform === "linux")(
  "a child ends even if Toolyard is killed while starting it",
  async () => {
    const user = home({ servers: { stubborn: fixture("ledger", { args: ["starts", "ledger"] }) } });
    const NODE_OPTIONS = `--import ${new URL("../fixtures/die-on-spawn.mjs", import.meta.url)}`;

    expect((await user.run(["mcp", "list", "--check"], { env: { NODE_OPTIONS } })).code).toBe("SIGKILL");

    const pid = Number(readFileSync(join(user.dir, "spawned"), "utf8"));
    await expect.poll(() => isAlive(pid)).toBe(false);
  },
);
