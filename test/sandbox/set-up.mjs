import { join } from "node:path";
import { build } from "esbuild";
import { BUNDLING } from "../../scripts/bundling.mjs";
import { CACHE, ROOT } from "../support/home.mjs";
import { requireProgram, succeeds } from "../support/programs.mjs";
import { HAS_LANDLOCK, HAS_NAMESPACES } from "../support/sandbox.mjs";

export const CONFINE = join(CACHE, "confine.mjs");

export async function setup() {
  if (process.env.CI && !(HAS_NAMESPACES && HAS_LANDLOCK)) {
    throw new Error("In CI, the sandbox's tests need both user namespaces and Landlock.");
  }
  if (!succeeds("/usr/bin/python3", "--version"))
    throw new Error("The sandbox's tests need the system's Python.");
  for (const program of ["chromium", "uvx"]) requireProgram(program);
  await buildConfine();
}

export async function buildConfine() {
  await build({ ...BUNDLING, entryPoints: [join(ROOT, "test/sandbox/confine.ts")], outfile: CONFINE });
}
