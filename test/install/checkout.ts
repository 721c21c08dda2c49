import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { connectClient } from "../support/clients.mjs";
import { ROOT } from "../support/home.mjs";
import { run, start } from "../support/processes.mjs";

/** The line of the README's shell examples that has this text, without its comment. */
export function readmeCommand(text) {
  const blocks = readFileSync(join(ROOT, "README.md"), "utf8").match(/```sh\n.*?```/gs);
  const line = blocks.flatMap((block) => block.split("\n")).find((candidate) => candidate.includes(text));
  if (!line) throw new Error(`The README has no command with "${text}".`);
  return line.replace(/\s+#.*/, "");
}

/** What a clone of the working tree would hold, and a user whose global npm folder is empty. */
export function freshClone() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "toolyard-install-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  const clone = join(dir, "clone");
  const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8" });
  for (const file of git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(clone, file));
  }
  git(clone, "init", "--quiet");
  git(clone, "add", ".");
  git(clone, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "-m", "Copy");

  // `npm run` points these at the checkout that the tests are run from.
  const inherited = Object.entries(process.env).filter(
    ([name]) =>
      !/^(npm_(?!config)|npm_config_(\w*prefix|loglevel|allow_scripts)|NODE_ENV|TOOLYARD_)/.test(name),
  );
  const folders = process.env.PATH.split(delimiter).filter((folder) => !folder.endsWith("node_modules/.bin"));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [join(dir, "global/bin"), ...folders].join(delimiter),
    npm_config_prefix: join(dir, "global"),
    // The install that these tests run from has just filled the cache.
    npm_config_prefer_offline: "true",
    XDG_CONFIG_HOME: join(dir, "config"),
    XDG_DATA_HOME: join(dir, "data"),
    TOOLYARD_PORT: "0",
  };

  return {
    dir,
    clone,
    path: env.PATH,
    workspace: join(dir, "data/toolyard/workspace"),
    /** Resolves with all that the command printed, once it has succeeded. */
    async shell(command) {
      const { code, stdout, stderr } = await run("bash", ["-c", command], { cwd: clone, env });
      expect(code, stdout + stderr).toBe(0);
      return stdout + stderr;
    },
    /** Starts a gateway, and connects a client by the config that it prints. */
    async serve(command, cwd) {
      const running = start("bash", ["-c", command], { cwd, env, detached: true });
      async function stop() {
        // As Ctrl-C does, this reaches npm and what it started.
        if (!running.hasExited) process.kill(-running.pid, "SIGINT");
        await running.exited;
      }
      onTestFinished(stop);
      await expect
        .poll(() => running.hasExited || /^}$/m.test(running.stdout), { timeout: 500_000 })
        .toBe(true);
      const [config] = await running.printed(/^{$.*?^}$/ms);
      const { url, headers } = JSON.parse(config).mcpServers.toolyard;
      const client = await connectClient("SDK 1", url, {
        token: headers.Authorization.replace("Bearer ", ""),
      });
      onTestFinished(() => client.close());
      return { client, stop, output: running.stdout + running.stderr };
    },
  };
}
