import { chmodSync, copyFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";
import { buildConsole } from "../services/console/build.mjs";
import { BUNDLING } from "./bundling.mjs";

rmSync("dist", { recursive: true, force: true });
await build({
  ...BUNDLING,
  entryPoints: {
    toolyard: "services/cli/src/main.ts",
    "openapi-worker": "libs/openapi/src/worker.ts",
    "script-worker": "libs/scripts/src/thread/worker.ts",
    "result-worker": "services/gateway/src/features/result-budgets/thread/worker.ts",
    "filters-worker": "services/gateway/src/features/filters/thread/worker.ts",
  },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  // Each command loads only its own code, which keeps --help quick.
  splitting: true,
  // Less text to scan at each start. Names are kept, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
});
await build({
  ...BUNDLING,
  entryPoints: ["libs/sandbox/src/launcher/main.ts"],
  outfile: "dist/sandbox-launcher.cjs",
  // It starts once for each server process, and Node loads CommonJS sooner.
  format: "cjs",
  banner: {},
});
copyFileSync(new URL(import.meta.resolve("@jitl/quickjs-wasmfile-release-sync/wasm")), "dist/quickjs.wasm");
chmodSync("dist/toolyard.js", 0o755);
await buildConsole(resolve("dist/console"));
