import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// Runs write.ts, which needs what the end-to-end tests have: a Redis, and clean-up after a failure.
export default defineConfig({ test: { ...base.test, include: ["test/releases/write.ts"] } });
