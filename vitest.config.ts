import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{libs,services}/*/src/**/*.test.ts", "test/{contracts,e2e}/**/*.test.ts"],
    globalSetup: "test/support/set-up.mjs",
    isolate: false,
    setupFiles: "test/support/each-file.mjs",
    // Tests start real processes, which is slow on a small, busy machine.
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 50 } },
    maxWorkers: 5,
    // Its notices are for those who run it in production.
    onConsoleLog: (text) => !text.includes("oidc-provider WARNING"),
  },
});
