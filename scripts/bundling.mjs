// Bundled CommonJS packages expect these names.
const COMMONJS_NAMES = `
import { createRequire as __createRequire } from "node:module";
import { fileURLToPath as __fileURLToPath } from "node:url";
const require = __createRequire(import.meta.url);
const __filename = __fileURLToPath(import.meta.url);
`;

/** Parts of libraries that Toolyard never uses and esbuild cannot drop, each with what stands in its place. */
const UNUSED_MODULES = [
  // Zod imports English by its own path.
  [/zod.v4.locales.index\.js$/, "export {};"],
  [/bullmq.dist.esm.postgres.index\.js$/, "export {};"],
  // BullMQ needs it only for repeating jobs.
  [/cron-parser.dist.index\.js$/, "export const CronExpressionParser = undefined;"],
];

const omitUnusedModules = {
  name: "omit-unused-modules",
  setup(build) {
    for (const [filter, contents] of UNUSED_MODULES) build.onLoad({ filter }, () => ({ contents }));
  },
};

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
  plugins: [omitUnusedModules],
  banner: { js: COMMONJS_NAMES },
  logLevel: "warning",
};
