import { toolsMatching } from "@toolyard/catalog";
import type { DiscoveryMode } from "@toolyard/config";
import type { Principal } from "../access/principal.ts";
import type { Parts } from "../parts.ts";
import type { View } from "../servers/view.ts";

/** Whether that many tools are searched for, as opposed to listed. */
export function defers(
  { settings: { toolDiscovery } }: Parts,
  view: View,
  count: number,
  asked?: DiscoveryMode,
): boolean {
  const mode = asked ?? view.profiles.findLast(({ discovery }) => discovery)?.discovery ?? toolDiscovery.mode;
  return mode === "auto" ? count > toolDiscovery.threshold : mode === "deferred";
}

/** The names of the tools that are always listed. */
export async function standingNames(
  { pins }: Parts,
  principal: Principal,
  { catalog, profiles }: View,
): Promise<Set<string>> {
  const pinned = await pins.toolsOf(principal, catalog);
  const byProfiles = profiles.flatMap((profile) => toolsMatching(catalog, profile.pins));
  return new Set([...catalog.alwaysLoaded, ...[...byProfiles, ...pinned].map(({ name }) => name)]);
}
