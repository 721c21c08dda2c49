import { describe, expect, onTestFinished } from "vitest";
import { connectClient } from "../support/clients.mjs";
import { createHome } from "../support/home.mjs";
import { START } from "../support/modes.mjs";
import { HAS_REDIS } from "../support/redis.mjs";

export { ADMIN_TOKEN, CLIENT_TOKEN, textOf } from "../support/api-client.mjs";
export { CLIENT_KINDS } from "../support/clients.mjs";
export { isAlive, until } from "../support/processes.mjs";
export { HAS_REDIS } from "../support/redis.mjs";
export { fixture, reference } from "../support/servers.mjs";
export { messagesOf, openWire } from "../support/wire.mjs";

/** A file's name can fix its mode. Otherwise TOOLYARD_TEST_MODE does, and a test can still pass its own. */
const [, FILES_MODE] = /\.(embedded|redis)\.test\.ts$/.exec(expect.getState().testPath) ?? [];
export const MODE = FILES_MODE ?? process.env.TOOLYARD_TEST_MODE ?? "embedded";
export const MODES = HAS_REDIS ? ["embedded", "redis"] : ["embedded"];

/** Runs a slow suite in each mode. Its run on Redis is one of the extended tests. */
export function inEachMode(name, suite) {
  for (const mode of MODES)
    describe(`${name}: ${mode}`, { tags: mode === "redis" ? ["extended"] : [] }, () => suite(mode));
}

/** For a test about what one `shared` process does. With Redis, each worker has its own. */
export const ONE_PROCESS = { cluster: { workers: 1 } };

/** A home folder that lasts for the test. */
export function home(options = {}) {
  const created = createHome(options);
  onTestFinished(created.remove);
  return created;
}

/**
 * The built product, running for the length of the test. It resolves once every server has been
 * tried, unless `settle` is false. To restart it, pass the `home` of the one that was stopped.
 */
export async function toolyard({ mode = MODE, args = [], settle = true, cluster, ...options } = {}) {
  const running = await START[mode](options.home ?? home({ servers: {}, ...options }), args, cluster);
  onTestFinished(() => running.stop());
  if (settle) await running.settled();
  return running;
}

/** A real client that lasts for the test. */
export async function client(kind, url, options = {}) {
  const connected = await connectClient(kind, url, options);
  onTestFinished(() => connected.close());
  return connected;
}
