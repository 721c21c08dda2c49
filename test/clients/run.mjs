import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/home.mjs";
import { IS_IN_NAMESPACE, raiseLoopback, runAgainInNamespace } from "../support/namespace.mjs";
import { installFromCondaForge } from "../support/programs.mjs";
import { CACHE, CONDA_PACKAGES, MANIFESTS, PYTHON } from "./cache.mjs";

// Usage: npm run test:clients -- [Vitest's arguments]
// The clients would call their makers' servers, so the tests run in a network namespace that has only loopback.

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

if (IS_IN_NAMESPACE) {
  await raiseLoopback();
  const args = ["run", "--mode", "clients", ...process.argv.slice(2)];
  process.exitCode =
    spawnSync(join(ROOT, "node_modules/.bin/vitest"), args, { stdio: "inherit" }).status ?? 1;
} else {
  // Python is installed last, so it also shows that an install was finished.
  if (!existsSync(PYTHON)) install();
  runAgainInNamespace();
}
