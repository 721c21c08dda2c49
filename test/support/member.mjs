import { startEmbedded } from "./embedded.mjs";
import { createHome } from "./home.mjs";

/** A profile with real work in it, and a rate limit that is counted but never reached. */
const PROFILE = { allow: ["*"], deny: ["*/delete_*"], rate_limit: { calls: 1_000_000, seconds: 10 } };

/**
 * Toolyard as a team runs it, with the `token` of a member who has a profile and a rate limit. The
 * audit log and metrics are always on.
 */
export async function startForMember(servers, { start = startEmbedded, settings } = {}) {
  const home = createHome({ servers, settings: { profiles: { members: PROFILE }, ...settings } });
  let toolyard;
  async function stop() {
    await toolyard?.stop();
    await home.remove();
  }
  async function create(path, body) {
    const reply = await toolyard.api("POST", path, body);
    if (reply.status !== 201) throw new Error(`POST ${path} failed: ${reply.text}`);
    return reply.body;
  }
  try {
    toolyard = await start(home);
    await toolyard.settled();
    await create("/users", { name: "member", profile: "members" });
    const { token } = await create("/tokens", { user: "member" });
    return { ...toolyard, token, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
