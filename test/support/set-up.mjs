import { provideProgram, succeeds } from "./programs.mjs";
import { HAS_SANDBOX } from "./sandbox.mjs";

const NO_REDIS =
  'There is no Redis for the tests. Start a Docker engine, or install redis-server, for example with "brew install redis".';
const NO_SANDBOX = "The sandbox needs Linux with user namespaces or Landlock.";

/** Decides where Redis comes from, unless TOOLYARD_TEST_REDIS says so, and tells the child processes. */
function findRedis() {
  const source = process.env.TOOLYARD_TEST_REDIS ?? (succeeds("docker", "info") ? "container" : "process");
  const isAvailable = source === "container" || provideProgram("redis-server");
  if (isAvailable) process.env.TOOLYARD_TEST_REDIS = source;
  else delete process.env.TOOLYARD_TEST_REDIS;
  return isAvailable;
}

export function requireRedis() {
  if (!findRedis()) throw new Error(NO_REDIS);
}

/** The global set-up of every project. CI and the `test:*` scripts fail without Redis; other runs skip its tests. */
export function setup() {
  if (process.env.CI || process.env.npm_lifecycle_event?.startsWith("test:")) requireRedis();
  const skipped = [
    ...(findRedis() ? [] : [`every test of Redis mode. ${NO_REDIS}`]),
    ...(HAS_SANDBOX ? [] : [`every test of the sandbox. ${NO_SANDBOX}`]),
  ];
  if (skipped.length === 0) return;
  const rule = "!".repeat(100);
  const warn = () => console.error(`\n${rule}\nSKIPPED: ${skipped.join("\nSKIPPED: ")}\n${rule}\n`);
  warn();
  // Vitest calls this as the teardown, so the warning is also the last thing printed.
  return warn;
}
