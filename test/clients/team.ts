import { fixture, home, reference, toolyard } from "../e2e/harness.ts";
import { invited } from "../e2e/team-harness.ts";
import { freePort } from "../support/redis.mjs";

/** They are shared, so that a restart or an expired session loses no state that a model would be told of. */
const SHARED = { isolation: "shared" };
const SERVERS = {
  plain: fixture("plain", SHARED),
  everything: reference("everything", SHARED),
  memory: reference("memory", SHARED),
};

/** A team's gateway, with 30 tools of which one needs approval, and the browser of a colleague who was just invited. */
export async function team({ settings } = {}) {
  const profiles = { default: { approval: { "plain/pid": "prompt" } } };
  const host = home({ servers: SERVERS, settings: { profiles, ...settings } });
  const args = ["--port", String(await freePort())];
  const start = () => toolyard({ mode: "embedded", home: host, args });
  const gateway = await start();
  return { gateway, start, url: gateway.url, alices: await invited(gateway, "alice") };
}
