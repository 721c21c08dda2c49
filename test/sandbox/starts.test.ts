import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../support/home.mjs";
import { isAlive } from "../support/processes.mjs";
import { WITHOUT_SANDBOX } from "../support/sandbox.mjs";
import { attemptsOf, CONFIG, DATA, machine, NOSY } from "./harness.ts";
import { chownTo, SYSTEMS } from "./systems.ts";

const sh = (script, more) => ({ command: "sh", args: ["-c", script], ...more });

describe.each(SYSTEMS)("with $mechanism, as $user", (system) => {
  test("a program gets its arguments, variables and directory unchanged", async () => {
    const { at, run } = machine(system);
    const args = ["", "a b", "$HOME", "é\n", "--", "x".repeat(100_000)];
    const env = { "odd.name-1": "a=b\nc", EMPTY: "", TMPDIR: at("home/docs") };
    const script = "console.log(JSON.stringify([process.argv.slice(1), process.env, process.cwd()]))";
    const { stdout } = await run({
      command: "node",
      args: ["-e", script, "--", ...args],
      env,
      cwd: at("home/docs"),
    });
    expect(JSON.parse(stdout)).toEqual([
      args,
      { ...env, HOME: expect.any(String), PATH: process.env.PATH },
      at("home/docs"),
    ]);
  });

  test("a program starts with no ignored signal and no extra descriptor, and ends as it would outside", async () => {
    const { run } = machine(system);
    const state = sh("grep -E '^Sig(Ign|Blk)' /proc/self/status; ls /proc/self/fd; echo noted >&2; exit 3");
    expect(await run(state)).toEqual(await run(state, false));
    expect(await run(sh("kill -KILL $$"))).toEqual({ code: 0, stdout: "", stderr: "ended by SIGKILL" });
  });

  test("a server's pid is the same outside, in the group of the process that was spawned", async () => {
    const running = await machine(system).launch(NOSY);
    const pid = await attemptsOf(running)("pid");
    expect(readFileSync(`/proc/${pid}/cmdline`, "latin1")).toBe(`${NOSY.command}\0${NOSY.args[0]}\0`);
    expect(Number(readFileSync(`/proc/${pid}/stat`, "latin1").split(" ")[4])).toBe(running.leader);
    process.kill(-running.leader, "SIGTERM");
    await running.exited;
    expect(running.stderr).toBe("ended by SIGTERM");
    expect(isAlive(pid)).toBe(false);
  });

  test("a server may handle SIGTERM, and signal its own children", async () => {
    const script = "trap 'kill $!; wait $!; echo $?; exit 0' TERM; setsid sleep 120 & echo ready; wait";
    const running = await machine(system).launch(sh(script));
    await running.printed(/ready/);
    process.kill(-running.leader, "SIGTERM");
    expect(await running.exited).toBe(0);
    expect(running.stdout).toBe("ready\n143\n");
  });

  test("other files, the workspace, the network and sockets stay as they are", async () => {
    const { at, nosy } = machine(system);
    const servers = [
      createServer().listen(0, "127.0.0.1"),
      createServer().listen(at("home/docs/engine.sock")),
    ];
    onTestFinished(() => servers.forEach((server) => void server.close()));
    await Promise.all(servers.map((server) => once(server, "listening")));
    chownTo(at("home/docs"), system);
    const attempt = await nosy();
    expect(await attempt("read", "~/docs/note")).toBe("note");
    for (const path of [at("home/docs/new"), at(`${DATA}/workspace/new`), "$TMP/new", "~/.new-state"]) {
      const name = `${path}-${process.pid}`;
      expect(await attempt("write", name), path).toBe("done");
      expect(await attempt("remove", name), path).toBe("done");
    }
    expect(await attempt("mkdir", "~/.config/new/folder")).toBe("done");
    expect(await attempt("tcp", servers[0].address().port)).toBe("done");
    expect(await attempt("unix", at("home/docs/engine.sock"))).toBe("done");
  });

  test.runIf(system.mechanism === "namespaces")(
    "files can be made and moved beside hidden ones",
    async () => {
      const { at, nosy } = machine(system);
      const attempt = await nosy();
      expect(await attempt("env", "HOME")).toBe(at("home"));
      expect(await attempt("write", at("project/new"))).toBe("done");
      expect(await attempt("rename", at("project/new"), at("home/.config/new"))).toBe("done");
    },
  );

  test("Toolyard's own code is read-only", async () => {
    const attempt = await machine(system).nosy();
    const launcher = join(ROOT, "dist/sandbox-launcher.cjs");
    // Opening the file to append changes nothing, should the sandbox fail.
    expect(await attempt("run", "sh", "-c", ': >> "$0"', launcher)).toMatch(/Read-only|denied/);
  });

  test("a start that cannot succeed says why", async () => {
    const files = { "bin/plain": "", "bin/orphan": "#!/missing/python", [`${CONFIG}/server`]: "#!/bin/sh" };
    const { at, confine, run } = machine(system, { files });
    chmodSync(at("bin/plain"), 0o644);
    const faultOf = async (launch) => (await confine(launch)).error;
    expect(await faultOf({ command: "no such" })).toBe(
      'the command "no such" was not found (arguments belong in "args")',
    );
    expect(await faultOf({ command: at("bin/plain") })).toBe(`"${at("bin/plain")}" is not executable`);
    expect(await faultOf({ command: "true", cwd: at("gone") })).toBe(
      `its working directory ${at("gone")} does not exist`,
    );
    expect(await faultOf({ command: at(`${CONFIG}/server`) })).toContain('or set "sandbox": false');
    expect(await run({ command: at("bin/orphan") })).toMatchObject({
      code: 126,
      stderr: expect.stringContaining("its interpreter is missing"),
    });
  });
});

test("where the kernel offers no sandbox, nothing is confined and the reason is given", async () => {
  const { support, error, launch } = await machine({ env: WITHOUT_SANDBOX, ids: {} }).confine({
    command: "true",
  });
  expect(support).toEqual({ isAvailable: false, reason: expect.stringMatching(/Landlock|needs Linux/) });
  expect({ error, launch }).toEqual({ error: support.reason });
});
