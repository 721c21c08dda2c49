import { mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { run, start } from "./processes.mjs";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const TOOLYARD = join(ROOT, "dist/toolyard.js");
/** Where the tests keep what they download and compile. */
export const CACHE = join(ROOT, "node_modules/.cache/toolyard");
/** From Node 22 on, a process that finds its compiled code here starts much sooner. */
export const COMPILED = join(CACHE, "compiled");

/** A user's home folder of its own, and the built `toolyard` command as that user runs it. */
export function createHome({ servers, settings, env = {} } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "toolyard-")));
  const configDir = join(dir, ".config/toolyard");
  mkdirSync(configDir, { recursive: true });
  const optionsWith = (options) => ({
    cwd: dir,
    ...options,
    env: { PATH: process.env.PATH, HOME: dir, NODE_COMPILE_CACHE: COMPILED, ...env, ...options?.env },
  });
  const home = {
    dir,
    /** The variables of every command that is started from now on. */
    env,
    serversFile: join(configDir, "mcp.json"),
    dataDir: join(dir, ".local/share/toolyard"),
    /** Takes the servers by name, or the file's whole text. */
    writeServers(content) {
      const text = typeof content === "string" ? content : JSON.stringify({ mcpServers: content }, null, 2);
      writeFileSync(`${home.serversFile}.new`, text);
      renameSync(`${home.serversFile}.new`, home.serversFile);
    },
    start: (args, options) => start(process.execPath, [TOOLYARD, ...args], optionsWith(options)),
    run: (args, options) => run(process.execPath, [TOOLYARD, ...args], optionsWith(options)),
    /** Also removes `home.redis`, which the first cluster in this home starts and later ones reuse. */
    async remove() {
      await home.redis?.remove();
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  if (servers) home.writeServers(servers);
  // JSON is YAML.
  if (settings) writeFileSync(join(configDir, "config.yaml"), JSON.stringify(settings));
  return home;
}
