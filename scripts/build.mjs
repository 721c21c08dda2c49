import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { BUNDLING } from "./bundling.mjs";

rmSync("dist", { recursive: true, force: true });
await build({
  ...BUNDLING,
  entryPoints: { toolyard: "services/cli/src/main.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  // Each command loads only its own code, which keeps --help quick.
  splitting: true,
  // Less text to scan at each start. Names are kept, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
});
chmodSync("dist/toolyard.js", 0o755);
