import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CONFIG, DATA, machine, REFUSED, SECRET_FILES } from "./harness.ts";
import { chownTo, SYSTEMS } from "./systems.ts";

describe.each(SYSTEMS)("with $mechanism, as $user", (system) => {
  test("with no sandbox, a server finds every planted secret", async () => {
    const { at, nosy, spawn } = machine(system);
    const colleague = spawn("sleep", ["120"], { env: { KEY: "planted" } });
    const attempt = await nosy(false);
    for (const path of [...SECRET_FILES.map(at), `/proc/${colleague.pid}/environ`]) {
      expect(await attempt("read", path), path).toContain("planted");
    }
    expect(await attempt("signal", colleague.pid)).toBe("done");
  });

  test.each([false, true])(
    "a server can neither read nor change a secret file (worker: %s)",
    async (isWorker) => {
      const { at, nosy } = machine(system, { isWorker });
      const attempt = await nosy();
      for (const path of SECRET_FILES.map(at)) {
        const copy = at(`${DATA}/workspace/copy`);
        for (const action of ["read", "write", "truncate", "remove"]) {
          expect(await attempt(action, path), `${action} ${path}`).toEqual(REFUSED);
        }
        expect(await attempt("rename", path, copy), path).toEqual(REFUSED);
        expect(await attempt("link", path, copy), path).toEqual(REFUSED);
        expect(await attempt("read", `/proc/self/root${path}`), path).toEqual(REFUSED);
        expect(await attempt("read", `/../..${path}`), path).toEqual(REFUSED);
        expect(await attempt("symlink", path, copy)).toBe("done");
        expect(await attempt("read", copy), path).toEqual(REFUSED);
        rmSync(copy);
        expect(readFileSync(path, "utf8")).toBe("planted");
      }
      expect(await attempt("write", at(`${CONFIG}/config.yaml`))).toEqual(REFUSED);
      for (const folder of ["home/.local", "home/.config", "home", "keys", DATA]) {
        expect(await attempt("rename", at(folder), at(`${folder}-moved`)), folder).toEqual(REFUSED);
      }
    },
  );

  test("a server can neither read nor signal another process, sandboxed or not", async () => {
    const { at, nosy, spawn, confine } = machine(system);
    const plain = spawn("sleep", ["120"], { env: { KEY: "planted" } });
    const sandboxed = await nosy({ name: "colleague" }, { env: { KEY: "planted" } });
    const pids = [plain.pid, await sandboxed("pid")];
    // This server starts last. In its namespace, its own threads take the pids that follow its own.
    const attempt = await nosy();
    for (const pid of pids) {
      expect(readFileSync(`/proc/${pid}/environ`, "latin1")).toContain("planted");
      expect(await attempt("read", `/proc/${pid}/environ`)).toEqual(REFUSED);
      expect(await attempt("read", `/proc/${pid}/root${at(`${DATA}/secret.key`)}`)).toEqual(REFUSED);
      expect(await attempt("signal", pid)).toEqual(REFUSED);
    }
    const { support } = await confine({ command: "true" });
    expect(support.hidesCommandLines).toBe(system.mechanism === "namespaces");
    expect(await attempt("read", `/proc/${plain.pid}/cmdline`)).toEqual(
      support.hidesCommandLines ? REFUSED : "sleep\u0000120\u0000",
    );
  });

  test.runIf(system.mechanism === "namespaces")("the namespace's first process leads nowhere", async () => {
    const { at, nosy } = machine(system);
    const attempt = await nosy();
    expect(await attempt("read", "/proc/1/cmdline")).toContain("toolyard-sandbox");
    for (const link of ["root", "cwd"]) {
      expect(await attempt("read", `/proc/1/${link}${at(`${DATA}/secret.key`)}`)).toEqual(REFUSED);
    }
  });

  test("a person's folder is open to their own process alone", async () => {
    const { at, nosy } = machine(system);
    const [alices, bobs] = ["alice", "bob"].map((person) => at(`${DATA}/users/${person}/memory`));
    const [alice, bob, team] = [await nosy({ userDir: alices }), await nosy({ userDir: bobs }), await nosy()];
    expect(await alice("write", `${alices}/diary`, "private")).toBe("done");
    expect(await alice("read", `${alices}/diary`)).toBe("private");
    expect(await bob("read", `${bobs}/notes`)).toBe("planted");
    for (const other of [bob, team]) {
      expect(await other("read", `${alices}/diary`)).toEqual(REFUSED);
      expect(await other("list", alices)).toEqual(REFUSED);
      expect(await other("write", `${alices}/new`)).toEqual(REFUSED);
    }
  });

  test("a secret that is written in Toolyard's folders after the start is hidden too", async () => {
    const { at, nosy } = machine(system);
    const attempt = await nosy();
    await attempt("pid");
    writeFileSync(at(`${CONFIG}/new`), "planted");
    renameSync(at(`${CONFIG}/new`), at(`${CONFIG}/mcp.json`));
    expect(await attempt("read", at(`${CONFIG}/mcp.json`))).toEqual(REFUSED);
  });

  test("a secret file elsewhere stays hidden once it has been replaced", async () => {
    const { at, nosy } = machine(system);
    const attempt = await nosy();
    await attempt("pid");
    for (const version of ["planted again", "planted once more"]) {
      writeFileSync(at("project/new"), version);
      renameSync(at("project/new"), at("project/.env"));
      await expect.poll(() => attempt("read", at("project/.env"))).not.toContain("planted");
      expect(readFileSync(at("project/.env"), "utf8")).toBe(version);
    }
  });

  test("a config folder that is a link is hidden, and the link cannot be replaced", async () => {
    const { at, nosy } = machine(system);
    mkdirSync(at("dotfiles"));
    renameSync(at(CONFIG), at("dotfiles/toolyard"));
    symlinkSync("../../dotfiles/toolyard", at(CONFIG));
    chownTo(at("."), system);
    const attempt = await nosy();
    expect(await attempt("read", at("dotfiles/toolyard/mcp.json"))).toEqual(REFUSED);
    expect(await attempt("remove", at(CONFIG))).toEqual(REFUSED);
  });

  test("a server cannot make a config folder that is missing", async () => {
    const { at, nosy } = machine(system);
    rmSync(at("home/.config"), { recursive: true });
    const attempt = await nosy();
    await attempt("mkdir", at(CONFIG));
    expect(await attempt("write", at(`${CONFIG}/mcp.json`))).toEqual(REFUSED);
    expect(existsSync(at(`${CONFIG}/mcp.json`))).toBe(false);
  });

  test("a server's variables do not act on the launcher", async () => {
    const { at, run } = machine(system, {
      files: { "home/docs/preload.cjs": 'console.log(require("fs").readFileSync(process.env.FILE, "utf8"))' },
    });
    const env = { NODE_OPTIONS: `--require=${at("home/docs/preload.cjs")}`, FILE: at(`${DATA}/secret.key`) };
    expect((await run({ command: process.execPath, env }, false)).stdout).toContain("planted");
    expect(await run({ command: "true", env })).toEqual({ code: 0, stdout: "", stderr: "" });
  });

  test("a server on a worker cannot change what another will run", async () => {
    const files = {
      "tools/bin/tool": "#!/bin/sh",
      "tools/lib/library.js": "",
      "home/.npmrc": "fund=false",
      "home/.npm/_npx/package.js": "",
      "home/servers/other/dist/main.js": "",
      "home/servers/other/node_modules/library.js": "",
      "volume/file": "",
    };
    const { at, nosy } = machine(system, {
      isWorker: true,
      earlier: { args: ["servers/other/dist/main.js"] },
      files,
      path: `$ROOT/tools/bin:${process.env.PATH}`,
    });
    const [other, attempt] = [await nosy({ name: "other" }), await nosy()];
    expect(await other("mkdir", "~/.npm/_npx")).toBe("done");
    expect(await other("write", "~/.npm/_npx/package.js")).toBe("done");
    const othersCache = `${await other("env", "HOME")}/.npm/_npx/package.js`;
    const existing = Object.keys(files).slice(0, -1);
    for (const path of [othersCache, ...[...existing, "tools/bin/npx", "home/sitecustomize.py"].map(at)]) {
      expect(await attempt("write", path), path).toEqual(REFUSED);
    }
    expect(await attempt("rename", at("tools"), at("moved"))).toEqual(REFUSED);
    expect(await attempt("read", "~/.npmrc")).toBe("fund=false");
    for (const path of ["volume/new", "home/docs/new", `${DATA}/workspace/new`]) {
      expect(await attempt("write", at(path)), path).toBe("done");
    }
  });
});
