import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

export default defineConfig({
  test: {
    ...base.test,
    include: ["test/deploy/*.test.ts"],
    globalSetup: [base.test.globalSetup, "test/deploy/set-up.mjs"],
    testTimeout: 600_000,
    expect: { poll: { timeout: 90_000, interval: 100 } },
  },
});
