import { fixture, home, reference, toolyard } from "../e2e/harness.ts";
import { invited } from "../e2e/team-harness.ts";
import { freePort } from "../support/redis.mjs";

const SERVERS = { plain: fixture("plain"), everything: reference("everything"), memory: reference("memory") };

/** A team's gateway, with 30 tools of which one needs approval, and the browser of a colleague who was just invited. */
export async function team({ servers = SERVERS, settings } = {}) {
  const profiles = { default: { approval: { "plain/pid": "prompt" } } };
  const host = home({ servers, settings: { profiles, ...settings } });
  const args = ["--port", String(await freePort())];
  const start = () => toolyard({ mode: "embedded", home: host, args });
  const gateway = await start();
  return { gateway, start, url: gateway.url, alices: await invited(gateway, "alice") };
}
