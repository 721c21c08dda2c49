import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/home.mjs";
import { installFromCondaForge } from "../support/programs.mjs";
import { CACHE, CONDA_PACKAGES, MANIFESTS, PYTHON } from "./cache.mjs";

// Usage: npm run test:clients -- [Vitest's arguments]
// The clients would call their makers' servers, so the tests run in a network namespace that has only loopback.

const INSIDE = "--inside";
const [first, ...rest] = process.argv.slice(2);

function install() {
  console.error(`Installing the clients into ${CACHE}`);
  rmSync(CACHE, { recursive: true, force: true });
  cpSync(MANIFESTS, CACHE, { recursive: true });
  execFileSync("npm", ["ci", "--no-audit", "--no-fund", "--loglevel=error"], {
    cwd: CACHE,
    stdio: ["ignore", 2, 2],
  });
  installFromCondaForge(join(CACHE, "conda"), CONDA_PACKAGES);
}

/** This is `ip link set lo up`, for a machine without iproute2. */
async function raiseLoopback() {
  const [AF_INET, SOCK_DGRAM, SIOCSIFFLAGS, IFF_UP] = [2, 2, 0x8914, 1];
  const libc = (await import("koffi")).default.load(null);
  const request = Buffer.alloc(40);
  request.write("lo");
  request.writeInt16LE(IFF_UP, 16);
  const socket = libc.func("int socket(int, int, int)")(AF_INET, SOCK_DGRAM, 0);
  if (libc.func("int ioctl(int, unsigned long, void *)")(socket, SIOCSIFFLAGS, request) !== 0)
    throw new Error("Loopback could not be brought up in the network namespace.");
}

function runToEnd(command, args) {
  const { status, error } = spawnSync(command, args, { stdio: "inherit" });
  if (error)
    throw new Error(`These tests need Linux, with ${command} and user namespaces.`, { cause: error });
  process.exitCode = status ?? 1;
}

if (first === INSIDE) {
  await raiseLoopback();
  runToEnd(join(ROOT, "node_modules/.bin/vitest"), ["run", "--mode", "clients", ...rest]);
} else {
  // Python is installed last, so it also shows that an install was finished.
  if (!existsSync(PYTHON)) install();
  const asRoot = process.getuid() === 0 ? [] : ["--map-root-user"];
  runToEnd("unshare", [
    "--net",
    ...asRoot,
    process.execPath,
    process.argv[1],
    INSIDE,
    ...process.argv.slice(2),
  ]);
}
