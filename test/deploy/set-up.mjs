import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/home.mjs";
import { provide } from "../support/set-up.mjs";

const TOOLS = join(ROOT, "node_modules/.cache/toolyard/deploy");
const CONDA = ["kubernetes-helm", "kubernetes-server", "etcd", "docker-compose", "nginx", "uv"];

export const tool = (name) => join(TOOLS, name === "promtool" ? "debian/usr/bin" : "conda/bin", name);

/** Needs Debian and micromamba, and root for buildah. */
export function setup() {
  const run = (command, ...args) => execFileSync(command, args, { cwd: TOOLS, stdio: ["ignore", 2, 2] });
  mkdirSync(TOOLS, { recursive: true });
  if (!existsSync(tool("helm")))
    run("micromamba", "create", "-y", "-q", "-p", join(TOOLS, "conda"), "-c", "conda-forge", ...CONDA);
  for (const name of ["buildah", "mmdebstrap"]) {
    if (!provide(name, name)) throw new Error(`The deployment tests need ${name}.`);
  }
  if (existsSync(tool("promtool"))) return;
  // Unpacked, since installing it would start a Prometheus on every interface.
  run("apt-get", "download", "prometheus");
  run(
    "dpkg-deb",
    "--extract",
    readdirSync(TOOLS).find((file) => file.endsWith(".deb")),
    "debian",
  );
}
