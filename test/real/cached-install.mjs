import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CACHE } from "./cache.mjs";

/** Other pins get another folder. */
export function folderFor(prefix, pins) {
  return join(dirname(CACHE), `${prefix}-${createHash("sha256").update(pins).digest("hex").slice(0, 12)}`);
}

export function fillOnce(folder, fill) {
  const marker = join(folder, "installed");
  if (existsSync(marker)) return;
  console.error(`Installing into ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  fill(folder);
  writeFileSync(marker, "");
}

/** Installs the packages that the lock file in `manifests` pins. */
export function installFromNpm(manifests, folder) {
  fillOnce(folder, () => {
    cpSync(manifests, folder, { recursive: true });
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    execFileSync("npm", ["ci", ...flags], { cwd: folder, stdio: ["ignore", 2, 2] });
  });
}
