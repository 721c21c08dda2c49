import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { BUNDLING } from "../../scripts/bundling.mjs";
import { ROOT } from "../support/home.mjs";
import { HAS_LANDLOCK, HAS_NAMESPACES } from "../support/sandbox.mjs";
import { provide } from "../support/set-up.mjs";

const CONDA = join(ROOT, "node_modules/.cache/toolyard/uv");
export const UV_FOLDER = join(CONDA, "bin");
export const CONFINE = join(ROOT, "node_modules/.cache/toolyard/confine.mjs");

export async function setup() {
  if (process.env.CI && !(HAS_NAMESPACES && HAS_LANDLOCK)) {
    throw new Error("In CI, the sandbox's tests need both user namespaces and Landlock.");
  }
  if (!provide("chromium", "chromium")) throw new Error("The sandbox's tests need Chromium.");
  if (!provide("/usr/bin/python3", "python3")) throw new Error("The sandbox's tests need Python.");
  if (!existsSync(UV_FOLDER) && spawnSync("uvx", ["--version"]).status !== 0) {
    execFileSync("micromamba", ["create", "-y", "-q", "-p", CONDA, "-c", "conda-forge", "uv"], {
      stdio: ["ignore", 2, 2],
    });
  }
  await buildConfine();
}

export async function buildConfine() {
  await build({ ...BUNDLING, entryPoints: [join(ROOT, "test/sandbox/confine.ts")], outfile: CONFINE });
}
