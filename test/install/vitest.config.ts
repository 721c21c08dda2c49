import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/install/*.test.ts"],
    // Each test downloads and builds the product.
    testTimeout: 600_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 20_000 } },
    globalSetup: "test/install/set-up.ts",
    onConsoleLog: (text) => !text.includes("oidc-provider WARNING"),
  },
});
