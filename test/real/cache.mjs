import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../support/home.mjs";

export const MANIFESTS = join(ROOT, "test/real/servers");
/** Some of the npm servers need a later Node than Toolyard does. */
export const CONDA_PACKAGES = [
  "nodejs=24.16.0",
  "python=3.14.8",
  "mcp=1.28.1",
  "mcp-server-fetch=2025.4.7",
  "nushell=0.111.0",
];

const pins = readFileSync(join(MANIFESTS, "package-lock.json"), "utf8") + CONDA_PACKAGES;
const digest = createHash("sha256").update(pins).digest("hex").slice(0, 12);

/** Other pins get another folder. It is outside node_modules, which `npm ci` empties. */
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "toolyard-tests", digest);

export const npmBin = (name) => join(CACHE, "node_modules/.bin", name);
export const condaBin = (name) => join(CACHE, "conda/bin", name);
export const BROWSER = join(CACHE, "browser");
