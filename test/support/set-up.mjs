import { spawnSync } from "node:child_process";
import { HAS_SANDBOX } from "./sandbox.mjs";

const INSTALLERS = {
  "apt-get": "apt-get update -q && apt-get install -qy --no-install-recommends",
  dnf: "dnf install -y",
  apk: "apk add",
  pacman: "pacman -S --noconfirm",
  brew: "brew install",
};

const NO_REDIS =
  'There is no Redis for the tests. Start a Docker engine, or install redis-server: "sudo apt-get install redis-server" or "brew install redis".';
const NO_SANDBOX = "The sandbox needs Linux with user namespaces or Landlock.";

const works = (command, ...args) =>
  spawnSync(command, args, { stdio: "ignore", timeout: 20_000 }).status === 0;

/** Says whether the program is there, having installed its package if it was not and that is allowed. */
export function provide(program, name, debianName = name) {
  if (works(program, "--version")) return true;
  const [manager, verb] = Object.entries(INSTALLERS).find(([one]) => works(one, "--version")) ?? [];
  const needsSudo = manager !== "brew" && process.getuid?.() !== 0;
  if (!manager || (needsSudo && !works("sudo", "-n", "true"))) return false;
  const command = `${verb} ${manager === "apt-get" ? debianName : name}`;
  console.error(`The tests need ${program}: running "${command}".`);
  const [installer, ...args] = [...(needsSudo ? ["sudo", "-n"] : []), "sh", "-c", command];
  spawnSync(installer, args, { stdio: ["ignore", 2, 2] });
  return works(program, "--version");
}

/** Decides where this run's Redis comes from, and tells its child processes. */
function findRedis() {
  if (works("docker", "info")) process.env.TOOLYARD_TEST_REDIS ??= "container";
  else if (provide("redis-server", "redis", "redis-server")) process.env.TOOLYARD_TEST_REDIS ??= "process";
  return process.env.TOOLYARD_TEST_REDIS !== undefined;
}

export function requireRedis() {
  if (!findRedis()) throw new Error(NO_REDIS);
}

/** Vitest's global set-up. Only `npm test`, and only outside CI, may go on without Redis. */
export function setup() {
  if (/^test:/.test(process.env.npm_lifecycle_event ?? "")) return requireRedis();
  if (process.env.CI) requireRedis();
  const gaps = [
    ...(findRedis() ? [] : [`every test of Redis mode. ${NO_REDIS}`]),
    ...(HAS_SANDBOX ? [] : [`every test of the sandbox. ${NO_SANDBOX}`]),
  ];
  if (gaps.length === 0) return;
  const rule = "!".repeat(100);
  const warn = () => console.error(`\n${rule}\nSKIPPED: ${gaps.join("\nSKIPPED: ")}\n${rule}\n`);
  warn();
  return warn;
}
