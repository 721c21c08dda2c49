import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

export default defineConfig({
  test: {
    ...base.test,
    include: ["test/sandbox/*.test.ts"],
    globalSetup: ["test/support/set-up.mjs", "test/sandbox/set-up.mjs"],
    maxWorkers: 2,
  },
});
