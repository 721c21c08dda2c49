import { setImmediate } from "node:timers/promises";
import { z } from "@hono/zod-openapi";
import { matchGranted, matchServer, type ServerNames } from "@toolyard/catalog";
import type { Profile } from "../../core/identity/profiles.ts";
import type { Servers } from "../../core/servers/state/servers.ts";

export const UnmatchedRule = z.object({
  list: z.enum(["allow", "deny", "approval", "rules", "pins"]),
  pattern: z.string(),
});

type UnmatchedRule = z.infer<typeof UnmatchedRule>;

interface KnownServer {
  names: ServerNames;
  /** The names of its tools and prompts. Absent if they are unknown, as before someone signs in. */
  offers: string[] | undefined;
}

/** Returns a function that finds a profile's patterns that match no server, tool or prompt at present. */
export function createUnmatchedFinder(servers: Servers): (profile: Profile) => Promise<UnmatchedRule[]> {
  let latest: { generation: number; known: KnownServer[]; found: WeakMap<Profile, Promise<UnmatchedRule[]>> };
  return (profile) => {
    const { generation } = servers;
    if (latest?.generation !== generation)
      latest = { generation, known: knownServers(servers), found: new WeakMap() };
    const found = latest.found.get(profile) ?? findUnmatched(profile, latest.known);
    latest.found.set(profile, found);
    return found;
  };
}

function knownServers(servers: Servers): KnownServer[] {
  return servers.all().map(({ name, listing, credentialNeed, heldTools }) => ({
    names: servers.namesOf(name),
    offers:
      listing && !credentialNeed
        ? [...listing.tools, ...listing.prompts].map((offer) => offer.name).concat(heldTools)
        : undefined,
  }));
}

async function findUnmatched(profile: Profile, known: KnownServer[]): Promise<UnmatchedRule[]> {
  const unmatched: UnmatchedRule[] = [];
  const approval = Object.keys(profile.approval ?? {});
  const patternsIn = { ...profile, approval, rules: new Set(profile.rules?.map(({ tool }) => tool)) };
  for (const list of UnmatchedRule.shape.list.options) {
    const match = list === "allow" ? matchGranted : matchServer;
    for (const pattern of patternsIn[list]) {
      const alone = [pattern];
      const isMatched = known.some(({ names, offers }) => {
        const { applies, isWhole, matches } = match(alone, names);
        return isWhole || (offers ? offers.some(matches) : applies);
      });
      if (!isMatched && pattern !== "*") unmatched.push({ list, pattern });
      // Thousands of patterns against thousands of tools take seconds, during which calls must go on.
      await setImmediate();
    }
  }
  return unmatched;
}
