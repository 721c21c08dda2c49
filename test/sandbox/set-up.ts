import { join } from "node:path";
import { build } from "esbuild";
import { BUNDLING } from "../../scripts/bundling.mjs";
import { ROOT } from "../support/home.mjs";
import { HAS_LANDLOCK, HAS_NAMESPACES } from "../support/sandbox.mjs";

export const CONFINE = join(ROOT, "node_modules/.cache/toolyard/confine.mjs");

export async function setup() {
  if (process.env.CI && !(HAS_NAMESPACES && HAS_LANDLOCK)) {
    throw new Error("In CI, the sandbox's tests need both user namespaces and Landlock.");
  }
  await build({ ...BUNDLING, entryPoints: [join(ROOT, "test/sandbox/confine.ts")], outfile: CONFINE });
}
