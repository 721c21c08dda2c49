import { isDeepStrictEqual } from "node:util";
import type { Settings } from "@toolyard/config";
import type { Core } from "./core.ts";

/** The settings that are read at each use. The others are read once, at start-up. */
const LIVE_SETTINGS = [
  "profiles",
  "nodes",
  "toolDiscovery",
  "jobTimeoutSeconds",
  "scripts",
  "scriptLimits",
] as const;

/** Puts a new reading of the settings in force, as far as that needs no restart. */
export async function applySettings(
  { settings, profiles, accessCache, loader, log }: Core,
  fresh: Settings,
): Promise<void> {
  for (const [name, rules] of fresh.profiles) await profiles.check(name, rules);
  Object.assign(settings, Object.fromEntries(LIVE_SETTINGS.map((key) => [key, fresh[key]])));
  profiles.setConfigured(fresh.profiles);
  if (isDeepStrictEqual(settings, fresh)) log.info("config.yaml has changed, and is in force");
  else
    log.warn(
      "config.yaml has changed. Only profiles, nodes, tool_discovery, job_timeout, scripts and script_limits apply before a restart.",
    );
  // During an outage of the store, the regular polls and rechecks make up for these.
  await Promise.allSettled([loader.catchUp(), accessCache.invalidate()]);
}
