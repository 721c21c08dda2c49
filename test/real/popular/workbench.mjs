import { once } from "node:events";
import { symlinkSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createHome } from "../../support/home.mjs";
import { start, until } from "../../support/processes.mjs";
import { freePort } from "../../support/redis.mjs";
import { NPM_FOLDER } from "./cache.mjs";

const FILES = {
  "fruit.js": "const pears = 1;\n",
  "eslint.config.mjs": 'export default [{ rules: { "no-unused-vars": "error" } }];\n',
  "mise.toml": '[tasks.pears]\nrun = "echo pears"\n',
  "go.mod": "module fruit\n\ngo 1.24\n",
  "fruit.go": "package fruit\n",
};

/** A folder with the files that the calls use. */
export function createProject() {
  const project = createHome();
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(project.dir, name), text);
  symlinkSync(join(NPM_FOLDER, "node_modules"), join(project.dir, "node_modules"));
  return project;
}

function isListening(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Gives `use` the server with its entry. An HTTP or SSE server runs for as long as that takes. */
export async function whileServing(server, env, use) {
  if (!server.serve) return use(server);
  const { path, headers } = server.serve;
  const [home, port] = [createHome(), await freePort()];
  const { command, args, cwd = home.dir, env: own } = server.serve.start(String(port));
  const running = start(command, args, { cwd, env: { ...env, HOME: home.dir, ...own }, detached: true });
  try {
    await until(() => running.hasExited || isListening(port), `${server.name} to listen`, 120_000);
    if (running.hasExited) throw new Error(`The server exited: ${running.stderr.slice(-1000)}`);
    return await use({ ...server, entry: { url: `http://127.0.0.1:${port}${path}`, headers } });
  } finally {
    // The server is a child of npx, so the whole group is ended.
    if (!running.hasExited) process.kill(-running.pid, "SIGKILL");
    await home.remove();
  }
}
