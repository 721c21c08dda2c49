import type { Principal } from "../../identity/principal.ts";
import type { Profile } from "../../identity/profiles.ts";
import type { ServerOrNodeEntry } from "../state/server.ts";

export type Viewer = Pick<Principal, "person" | "ownProfileCount">;

/** The profiles that apply to one server. Gives nothing for someone else's node that is not shared. */
export function profilesForServer(
  { node }: ServerOrNodeEntry,
  viewer: Viewer | undefined,
  profiles: readonly Profile[],
): readonly Profile[] | undefined {
  if (!node) return profiles;
  if (node.owner.person !== viewer?.person) return node.shared ? profiles : undefined;
  // A person's profiles need not allow their own node. Their denials still hold, as does a token's profile.
  return profiles.map((profile, index) =>
    index < (viewer.ownProfileCount ?? 0) ? { ...profile, allow: ["*"] } : profile,
  );
}
