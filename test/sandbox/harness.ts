import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { scratch } from "../fixtures/scratch.mjs";
import { ROOT } from "../support/home.mjs";
import { start } from "../support/processes.mjs";
import { CONFINE } from "./set-up.mjs";
import { chownTo } from "./systems.ts";

export const FIXTURES = join(ROOT, "test/fixtures");
export const NOSY = { command: process.execPath, args: [join(FIXTURES, "nosy.mjs")] };
export const REFUSED = expect.stringMatching(/^refused: E/);

export const DATA = "home/.local/share/toolyard";
export const CONFIG = "home/.config/toolyard";
/** Each holds the word "planted". */
export const SECRET_FILES = [
  `${DATA}/secret.key`,
  `${DATA}/store.db`,
  `${DATA}/users/bob/memory/notes`,
  `${CONFIG}/mcp.json`,
  "project/.env",
  "keys/worker.key",
];

/**
 * A machine in a folder, with Toolyard's secrets planted in it, and the library as `system` would run it.
 * `earlier` is the launch of another server that the library has seen.
 */
export function machine(system, { files = {}, isWorker = false, earlier, path = process.env.PATH } = {}) {
  const root = realpathSync(scratch()("."));
  const at = (name) => join(root, name);
  const planted = Object.fromEntries(SECRET_FILES.map((name) => [name, "planted"]));
  for (const [name, content] of Object.entries({ ...planted, "home/docs/note": "note", ...files })) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), content, { mode: 0o755 });
  }
  for (const folder of ["workspace", "users/alice/memory"])
    mkdirSync(at(`${DATA}/${folder}`), { recursive: true });
  chownTo(root, system);
  const env = { HOME: at("home"), PATH: path.replaceAll("$ROOT", root) };
  const options = {
    ownFolders: [at(CONFIG), at(DATA)],
    ownFiles: [at(`${CONFIG}/mcp.json`), at("keys/worker.key")],
    dataDir: at(DATA),
    workspace: at(`${DATA}/workspace`),
    isWorker,
    env,
  };

  /** Starts a process of the system's user, outside any sandbox. */
  function spawn(command, args, more = {}) {
    const running = start(command, args, { cwd: at("home"), detached: true, ...system.ids, ...more });
    running.child.stdin.on("error", () => {});
    onTestFinished(async () => {
      if (!running.hasExited) process.kill(-running.pid, "SIGTERM");
      await running.exited;
    });
    return running;
  }

  /** With `false` for the server, there is no sandbox. */
  async function request(wanted, server = {}, starts = false) {
    const launch = { args: [], cwd: at("home"), ...wanted, env: { ...env, ...wanted.env } };
    const entry = server && { name: "nosy", hiddenFiles: [at("project/.env")], ...server };
    const running = spawn(
      process.execPath,
      [
        CONFINE,
        JSON.stringify({
          options,
          launch,
          server: entry,
          earlier: earlier && { ...launch, ...earlier },
          starts,
        }),
      ],
      {
        env: system.env,
        stdio: ["pipe", "pipe", "pipe", "pipe"],
      },
    );
    return { running, outcome: await json(running.child.stdio[3]) };
  }

  const confine = async (wanted, server) => (await request(wanted, server)).outcome;

  /** `leader` is the pid of the launch itself. */
  async function launch(wanted, server) {
    const { running, outcome } = await request(wanted, server, true);
    if (outcome.error) throw new Error(outcome.error);
    return Object.assign(running, { leader: outcome.pid });
  }

  async function run(wanted, server) {
    const running = await launch(wanted, server);
    running.child.stdin.end();
    return { code: await running.exited, stdout: running.stdout, stderr: running.stderr };
  }

  const nosy = async (server, more) => attemptsOf(await launch({ ...NOSY, ...more }, server));
  return { at, options, spawn, confine, launch, run, nosy };
}

/** Makes a function that has a running nosy server try one thing. */
export function attemptsOf(running) {
  const replies = createInterface({ input: running.child.stdout })[Symbol.asyncIterator]();
  return async (action, ...args) => {
    const params = { name: "attempt", arguments: { action, args } };
    running.child.stdin.write(`${JSON.stringify({ id: 1, method: "tools/call", params })}\n`);
    const { value } = await replies.next();
    if (!value) throw new Error(`The server ended with ${await running.exited}: ${running.stderr}`);
    return JSON.parse(JSON.parse(value).result.content[0].text);
  };
}
