import { existsSync } from "node:fs";
import { join } from "node:path";
import { CACHE } from "../support/home.mjs";
import { installFromCondaForge, requireProgram, succeeds } from "../support/programs.mjs";

const PREFIX = join(CACHE, "deploy");
const CONDA_PACKAGES = ["kubernetes-helm", "kubernetes-server", "etcd", "docker-compose", "nginx", "uv"];

/** The path of a program from those packages. */
export const tool = (name) => join(PREFIX, "bin", name);

export function setup() {
  // These two run as root and read the system's configuration, so an unpacked copy would not do.
  if (!succeeds("buildah", "--version") || !succeeds("mmdebstrap", "--version"))
    throw new Error('The deployment tests need Debian, root and "apt-get install buildah mmdebstrap".');
  for (const program of ["redis-server", "promtool"]) requireProgram(program);
  if (!existsSync(tool("helm"))) installFromCondaForge(PREFIX, CONDA_PACKAGES);
}
