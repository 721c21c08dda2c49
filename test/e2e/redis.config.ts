import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// The suites that run the product, on two gateways and two workers. Files named for a mode choose their own.
export default defineConfig({
  test: {
    ...base.test,
    include: ["test/{cli,e2e,faults,interop}/*.test.ts"],
    exclude: ["**/*.{embedded,redis}.test.ts"],
    env: { TOOLYARD_TEST_MODE: "redis" },
  },
});
