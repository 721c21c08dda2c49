// Bundled CommonJS packages expect these names.
const COMMONJS_NAMES = `
import { createRequire as __createRequire } from "node:module";
import { fileURLToPath as __fileURLToPath } from "node:url";
const require = __createRequire(import.meta.url);
const __filename = __fileURLToPath(import.meta.url);
`;

/** What esbuild needs for any program that is made of the workspaces. */
export const BUNDLING = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // jsonc-parser's `main` is a UMD build, whose imports a bundler cannot follow.
  mainFields: ["module", "main"],
  // oidc-provider tells its models apart by their class names, which bundling changes.
  external: ["koffi", "libsql", "@vscode/ripgrep", "oidc-provider"],
  banner: { js: COMMONJS_NAMES },
  logLevel: "warning",
};
