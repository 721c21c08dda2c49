import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

type ProjectOptions = TestProjectInlineConfiguration["test"];

/** The suites whose tests run against the product in either mode. */
const SUITES_FOR_BOTH_MODES = ["e2e", "cli", "interop", "faults"];

/** Each test of these suites starts several large programs, so they run after the others, two files at a time. */
const TWO_AT_A_TIME = { maxWorkers: 2, sequence: { groupOrder: 1 } };

const TAGS = [
  { name: "cross-replica", description: "In Redis mode, its messages pass between replicas." },
  { name: "extended", description: "It is slow, so CI runs it only with --all." },
];

/** A project runs the tests in the folder of its name under test/, unless its options say otherwise. */
function project(name: string, options: ProjectOptions = {}): TestProjectInlineConfiguration {
  return {
    test: {
      name,
      include: [`test/${name}/*.test.ts`],
      isolate: false,
      setupFiles: "test/support/each-file.mjs",
      tags: TAGS,
      // Tests start real processes, which is slow on a small, busy machine.
      testTimeout: 120_000,
      hookTimeout: 60_000,
      expect: { poll: { timeout: 20_000, interval: 50 } },
      ...options,
    },
  };
}

/** Runs a suite on two gateways and two workers. A file that is named for a mode always runs in that mode. */
function inRedisMode(suite: string): TestProjectInlineConfiguration {
  return project(`redis:${suite}`, {
    include: [`test/${suite}/*.test.ts`],
    exclude: ["**/*.{embedded,redis}.test.ts"],
    env: { TOOLYARD_TEST_MODE: "redis" },
  });
}

const PROJECTS = [
  project("unit", { include: ["{libs,services}/*/src/**/*.test.ts"] }),
  project("contracts"),
  ...SUITES_FOR_BOTH_MODES.flatMap((suite) => [project(suite), inRedisMode(suite)]),
  project("console", { globalSetup: "test/console/set-up.mjs" }),
  project("sandbox", { globalSetup: "test/sandbox/set-up.mjs", ...TWO_AT_A_TIME }),
  project("real", { globalSetup: "test/real/set-up.mjs", testTimeout: 240_000, ...TWO_AT_A_TIME }),
  // Each of its tests downloads and builds the product.
  project("install", { globalSetup: "test/install/set-up.ts", testTimeout: 600_000, hookTimeout: 600_000 }),
  project("deploy", {
    globalSetup: "test/deploy/set-up.mjs",
    testTimeout: 600_000,
    expect: { poll: { timeout: 90_000, interval: 100 } },
  }),
];

/** This project adds files to the repository, so it exists only under `--mode write-release`. */
const WRITE_RELEASE = project("write-release", { include: ["test/releases/write.ts"] });

/** This project must run in a network namespace, so it exists only under the mode that test/clients/run.mjs gives. */
const CLIENTS = project("clients", { testTimeout: 240_000, ...TWO_AT_A_TIME });

const BY_MODE: Record<string, TestProjectInlineConfiguration[]> = {
  "write-release": [WRITE_RELEASE],
  clients: [CLIENTS],
};

export default defineConfig(({ mode }) => ({
  test: {
    projects: BY_MODE[mode] ?? PROJECTS,
    globalSetup: mode === "clients" ? [] : "test/support/set-up.mjs",
    tags: TAGS,
    maxWorkers: 5,
    // oidc-provider warns of settings that matter only in production.
    onConsoleLog: (text) => !text.includes("oidc-provider WARNING"),
  },
}));
