import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

export default defineConfig({
  test: {
    ...base.test,
    include: ["test/real/*.test.ts"],
    globalSetup: "test/real/set-up.mjs",
    // Each test starts several large servers.
    maxWorkers: 2,
    testTimeout: 240_000,
  },
});
