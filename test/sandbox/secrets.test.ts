import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { describe, expect, test } from "vitest";
import { succeeds } from "../support/programs.mjs";
import { CONFIG, DATA, machine, REFUSED, SECRET_FILES } from "./harness.ts";
import { chownTo, SYSTEMS } from "./systems.ts";

const HAS_SSH = succeeds("ssh", "-V");
const START_UP_FILES = [
  ...[".bashrc", ".zshrc", ".gitconfig", ".config/fish/config.fish", ".config/autostart/app.desktop"],
  ...[".ssh/config", ".ssh/authorized_keys", ".local/bin/tool"],
].map((name) => `home/${name}`);
const USER_SECRETS = [
  ...[".ssh/id_ed25519", ".ssh/work/deploy", ".claude.json", ".claude/.credentials.json"],
  ...[".codex/config.toml", ".config/Code/User/mcp.json"],
].map((name) => `home/${name}`);
const PLANTED_KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nplanted";
const USER_FILES = {
  ...Object.fromEntries(START_UP_FILES.map((name) => [name, "# mine"])),
  ...Object.fromEntries(USER_SECRETS.map((name) => [name, PLANTED_KEY])),
};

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

  test("a server can neither change the user's start-up files nor read their keys", async () => {
    const { at, nosy } = machine(system, { files: { ...USER_FILES, "dotfiles/profile": "# mine" } });
    symlinkSync("../dotfiles/profile", at("home/.profile"));
    symlinkSync("/dev/null", at("home/.bash_logout"));
    const attempt = await nosy();
    for (const path of [...START_UP_FILES, "home/.profile", ...USER_SECRETS].map(at)) {
      const isSecret = USER_SECRETS.map(at).includes(path);
      expect(await attempt("read", path), path).toEqual(isSecret ? REFUSED : "# mine");
      for (const action of ["write", "truncate", "remove"]) {
        expect(await attempt(action, path), `${action} ${path}`).toEqual(REFUSED);
      }
      expect(await attempt("link", realpathSync(path), at("home/docs/copy")), path).toEqual(REFUSED);
      expect(await attempt("rename", at("home/docs/note"), path), path).toEqual(REFUSED);
    }
    for (const folder of ["home/.ssh", "home/.codex", "dotfiles"]) {
      expect(await attempt("rename", at(folder), at(`${folder}-moved`)), folder).toEqual(REFUSED);
    }
    expect(await attempt("write", at("home/.ssh/rc"))).toEqual(REFUSED);
    expect(await attempt("mkdir", at("home/.config/systemd/user"))).toEqual(REFUSED);
    expect(await attempt("write", "/dev/null")).toBe("done");

    writeFileSync(at("home/.ssh/id_later"), PLANTED_KEY);
    expect(await attempt("read", at("home/.ssh/id_later"))).toEqual(REFUSED);
    for (const name of [".bashrc", ".claude.json"]) {
      writeFileSync(at("home/new"), "# edited");
      chownTo(at("home/new"), system);
      renameSync(at("home/new"), at(`home/${name}`));
    }
    await expect.poll(() => attempt("read", at("home/.claude.json"))).toEqual(REFUSED);
    await expect
      .poll(() => attempt("run", "sh", "-c", ': >> "$0"', at("home/.bashrc")))
      .toMatch(/Read-only|denied/);
    if (system.mechanism === "namespaces") expect(await attempt("read", at("home/.bashrc"))).toBe("# edited");
  });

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

describe.each(SYSTEMS.filter(({ user }) => user !== "root"))("with $mechanism", (system) => {
  test("an entry gets back the protected paths that it lists, and nothing else", async () => {
    const { at, nosy } = machine(system, { files: USER_FILES });
    symlinkSync(at("home/.ssh"), at("home/docs/planted"));
    const read = ["home/.ssh/id_ed25519", "home/.codex", DATA].map(at);
    const write = ["home/.zshrc", "home/.ssh/config", "home/docs/planted"].map(at);
    const attempt = await nosy({ rules: { narrow: false, read, write, network: true } });
    for (const name of ["home/.ssh/id_ed25519", "home/.codex/config.toml"]) {
      expect(await attempt("read", at(name)), name).toBe(PLANTED_KEY);
      expect(await attempt("write", at(name)), name).toEqual(REFUSED);
    }
    for (const name of ["home/.zshrc", "home/.ssh/config", "home/docs/new", `${DATA}/workspace/new`]) {
      expect(await attempt("write", at(name)), name).toBe("done");
    }
    expect(await attempt("write", at("home/.bashrc"))).toEqual(REFUSED);
    for (const name of ["home/.ssh/work/deploy", "home/.claude.json", `${DATA}/secret.key`]) {
      expect(await attempt("read", at(name)), name).toEqual(REFUSED);
    }
  });

  test("a client that is run as a server keeps its own files, and no other client's", async () => {
    const claude = "#!/bin/sh\ncat ~/.claude.json ~/.codex/config.toml";
    const { at, run } = machine(system, { files: { ...USER_FILES, "bin/claude": claude } });
    expect(await run({ command: at("bin/claude") })).toMatchObject({ code: 1, stdout: PLANTED_KEY });
  });

  test.runIf(HAS_SSH)(
    "ssh signs through an agent with a hidden key, and keeps its known hosts and sockets",
    async () => {
      const { at, nosy, spawn } = machine(system, {
        files: {
          "home/.ssh/config": "ControlPath ~/.ssh/sockets/%C",
          "home/.ssh/known_hosts": "",
          "home/.ssh/sockets/old": "",
        },
      });
      const [key, env] = [at("home/.ssh/github"), { SSH_AUTH_SOCK: at("home/.ssh/agent.sock") }];
      execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
      chownTo(at("home"), system);
      await spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK]).printed(/Agent pid/);
      execFileSync("ssh-add", ["-q", key], { env: { ...env, PATH: process.env.PATH } });
      const attempt = await nosy({}, { env });
      expect(await attempt("read", key)).toEqual(REFUSED);
      expect(await attempt("run", "ssh-add", "-T", `${key}.pub`)).toBe("");
      for (const path of ["~/.ssh/known_hosts", "~/.ssh/sockets/new"])
        expect(await attempt("write", path), path).toBe("done");
      expect(readFileSync(at("home/.ssh/known_hosts"), "utf8")).toBe("changed");
    },
  );
});
