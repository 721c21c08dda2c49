import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { fixture, home, MODES, textOf, toolyard, until } from "../e2e/harness.ts";
import { member, OPEN } from "../e2e/team-harness.ts";
import { WORKER_KEY } from "../support/cluster.mjs";
import { WITHOUT_SANDBOX } from "../support/sandbox.mjs";
import { REFUSED } from "./harness.ts";
import { chownTo, SYSTEMS } from "./systems.ts";

const SERVERS = {
  nosy: fixture("nosy", { env: { FOLDER: "${TOOLYARD_USER_DIR}" } }),
  lifted: fixture("nosy", { sandbox: false }),
  personal: fixture("nosy", {
    isolation: "shared",
    env: { KEY: "${user:KEY:-none}" },
    envFile: "project/.env",
  }),
};

const attemptsAs =
  (caller, server) =>
  async (action, ...args) =>
    JSON.parse(textOf(await caller.call(`${server}__attempt`, { action, args })));

/** A team's Toolyard as `system` runs it. With Redis, its one worker reads its key from a file. */
async function team(system, mode) {
  const user = home({ servers: SERVERS, settings: OPEN, env: system.env });
  const at = (name) => join(user.dir, name);
  for (const [name, content] of Object.entries({
    "project/.env": "SHARED=planted",
    "keys/worker": WORKER_KEY,
  })) {
    mkdirSync(dirname(at(name)));
    writeFileSync(at(name), content);
  }
  chownTo(user.dir, system);
  const { start } = user;
  user.start = (args, options) => start(args, { ...options, ...system.ids });
  const running = await toolyard({ mode, home: user, settle: false, cluster: { gateways: 1, workers: 0 } });
  const files = [user.serversFile, at("project/.env")];
  if (mode === "redis") {
    await running.addWorker([], {
      TOOLYARD_WORKER_KEY: undefined,
      TOOLYARD_WORKER_KEY_FILE: at("keys/worker"),
    });
    files.push(at("keys/worker"));
  } else {
    files.push(...["secret.key", "state.db"].map((name) => join(user.dataDir, name)));
  }
  await until(async () => (await running.server("lifted")).state === "ready", "the servers to be ready");
  return { running, files };
}

describe.each(SYSTEMS)("with $mechanism, as $user", (system) => {
  test.each(MODES)("a nosy server finds no secret, and one with no sandbox finds each (%s)", async (mode) => {
    const { running, files } = await team(system, mode);
    const [alice, bob] = [await member(running, "alice"), await member(running, "bob")];
    expect((await alice.api("PUT", "/secrets/KEY", { value: "planted-by-alice" })).status).toBeLessThan(300);
    const colleague = await attemptsAs(alice, "personal")("pid");
    expect(readFileSync(`/proc/${colleague}/environ`, "latin1")).toContain("planted-by-alice");
    const logFile = `${await attemptsAs(alice, "nosy")("env", "FOLDER")}/diary`;
    expect(await attemptsAs(alice, "nosy")("write", logFile, "private")).toBe("done");
    const pids = [colleague, ...running.processes.map(({ pid }) => pid)];
    const paths = [...files, logFile, ...pids.map((pid) => `/proc/${pid}/environ`)];
    const [nosy, lifted] = [attemptsAs(bob, "nosy"), attemptsAs(bob, "lifted")];

    const tries = [...paths.map((path) => ["read", path]), ...pids.map((pid) => ["signal", pid])];
    for (const attempt of tries) {
      const [confined, free] = await Promise.all([nosy(...attempt), lifted(...attempt)]);
      expect(confined, attempt.join(" ")).toEqual(REFUSED);
      expect(free, attempt.join(" ")).not.toEqual(REFUSED);
    }
    expect(await attemptsAs(alice, "nosy")("read", logFile)).toBe("private");
  });
});

describe("where the system offers no sandbox", () => {
  const servers = { plain: fixture("plain"), lifted: fixture("plain", { sandbox: false }) };
  const NAMES_THE_KEY = '\\"sandbox\\": false';

  test("a gateway for one person runs the server and says so, until it has another user", async () => {
    const running = await toolyard({
      mode: "embedded",
      servers: {
        ...servers,
        widened: fixture("plain", { sandbox: { narrow: false, read: ["~/.ssh"] } }),
        offline: fixture("plain", { sandbox: { narrow: false, network: false } }),
      },
      settings: OPEN,
      env: WITHOUT_SANDBOX,
    });
    expect(await running.server("widened")).toMatchObject({ state: "ready" });
    expect(JSON.stringify(await running.server("offline"))).toContain(NAMES_THE_KEY);
    expect(await running.server("plain")).toMatchObject({ state: "ready", sandbox: "unavailable" });
    expect(textOf(await running.call("plain__pid"))).toMatch(/^\d+$/);

    const alice = await member(running, "alice");

    expect(JSON.stringify(await alice.call("plain__pid"))).not.toContain('"content"');
    expect(JSON.stringify(await running.call("plain__pid"))).toContain(NAMES_THE_KEY);
    expect(textOf(await alice.call("lifted__pid"))).toMatch(/^\d+$/);
  });

  test.runIf(MODES.includes("redis"))("a worker starts only a server that lifts the sandbox", async () => {
    const ledger = fixture("ledger", { args: ["starts", "ledger"] });
    const running = await toolyard({ mode: "redis", servers: { ...servers, ledger }, env: WITHOUT_SANDBOX });

    expect(JSON.stringify(await running.server("ledger"))).toContain(NAMES_THE_KEY);
    expect(existsSync(join(running.home.dir, "starts"))).toBe(false);
    expect(textOf(await running.call("lifted__pid"))).toMatch(/^\d+$/);
  });
});
