import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installFromCondaForge } from "../../support/programs.mjs";
import { fillOnce, folderFor, installFromNpm } from "../cached-install.mjs";

const MANIFESTS = join(dirname(new URL(import.meta.url).pathname), "packages");

/** The fetch server needs an older httpx than FastMCP does, so it has an environment of its own. Gradio's package lacks pytz. */
const ENVIRONMENTS = {
  programs: [
    "nodejs=24.16.0",
    "biomcp=0.8.20",
    "mise=2026.4.3",
    "nushell=0.111.0",
    "gopls=0.20.0",
    "go=1.26.3",
  ],
  python: ["python=3.12.15", "mcp=1.26.0", "fastmcp=3.1.0", "mlflow-skinny=3.10.1", "gradio=6.8.0", "pytz"],
  fetch: ["python=3.14.8", "mcp=1.28.1", "mcp-server-fetch=2025.4.7"],
};

/** `npx` finds the pinned packages when it runs in this folder. */
export const NPM_FOLDER = folderFor("popular", readFileSync(join(MANIFESTS, "package-lock.json"), "utf8"));
export const PATH = [
  ...Object.values(ENVIRONMENTS).map((packages) => join(folderFor("popular", packages.join()), "bin")),
  process.env.PATH,
].join(":");

export function install() {
  for (const packages of Object.values(ENVIRONMENTS))
    fillOnce(folderFor("popular", packages.join()), (folder) => installFromCondaForge(folder, packages));
  installFromNpm(MANIFESTS, NPM_FOLDER);
}
