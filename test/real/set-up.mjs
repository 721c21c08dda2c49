import { execFileSync } from "node:child_process";
import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installFromCondaForge, requireProgram } from "../support/programs.mjs";
import { requireRedis } from "../support/set-up.mjs";
import { BROWSER, CACHE, CONDA_PACKAGES, MANIFESTS } from "./cache.mjs";
import { installDescriptions } from "./openapi/descriptions.mjs";

/** The browser resolves no name, so it can reach only the tests' pages on 127.0.0.1. */
const BROWSER_FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'",
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

function install() {
  console.error(`Installing the servers into ${CACHE}`);
  rmSync(CACHE, { recursive: true, force: true });
  cpSync(MANIFESTS, CACHE, { recursive: true });
  const flags = ["--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["ci", ...flags], { cwd: CACHE, stdio: ["ignore", 2, 2] });
  installFromCondaForge(join(CACHE, "conda"), CONDA_PACKAGES);
}

export function setup() {
  requireRedis();
  requireProgram("chromium-headless-shell");
  requireProgram("glewlwyd");
  requireProgram("squid");
  installDescriptions();
  // The browser's script is written last, so it also shows that an install was finished.
  if (!existsSync(BROWSER)) install();
  writeFileSync(BROWSER, `#!/bin/sh\nexec chromium-headless-shell ${BROWSER_FLAGS.join(" ")} "$@"\n`, {
    mode: 0o755,
  });
}
