import { fileURLToPath } from "node:url";
import { build } from "vite";

export function buildConsole(outDir) {
  return build({
    root: fileURLToPath(new URL(".", import.meta.url)),
    configFile: false,
    mode: "production",
    // Whatever NODE_ENV the build runs under.
    define: { "process.env.NODE_ENV": '"production"' },
    oxc: { jsx: { development: false } },
    base: "./",
    logLevel: "error",
    build: {
      outDir,
      emptyOutDir: true,
      reportCompressedSize: false,
    },
  });
}
