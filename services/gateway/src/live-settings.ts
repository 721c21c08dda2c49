import { isDeepStrictEqual } from "node:util";
import type { Settings } from "@toolyard/config";
import type { Parts } from "./parts.ts";
import type { Definitions } from "./servers/definitions.ts";

/** Those that nothing is built from at start-up. */
const LIVE = ["profiles", "nodes", "toolDiscovery", "jobTimeoutSeconds"] as const;

/** Puts a new reading of the settings in force, as far as that needs no restart. */
export async function applySettings(
  { settings, team, reviews, log }: Parts,
  definitions: Definitions,
  fresh: Settings,
): Promise<void> {
  for (const [name, rules] of fresh.profiles) await reviews.check(name, rules);
  Object.assign(settings, Object.fromEntries(LIVE.map((key) => [key, fresh[key]])));
  team.profiles.fix(fresh.profiles);
  if (isDeepStrictEqual(settings, fresh)) log.info("config.yaml has changed, and is in force");
  else
    log.warn(
      "config.yaml has changed. Only profiles, nodes, tool_discovery and job_timeout apply before a restart.",
    );
  // In an outage of the store, the regular polls and rechecks make up for these.
  await Promise.allSettled([definitions.catchUp(), team.cache.announce()]);
}
