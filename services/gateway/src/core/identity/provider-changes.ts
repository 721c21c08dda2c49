import type { Store } from "@toolyard/store";
import { type Audit, sourceAccount } from "./audit.ts";
import type { User } from "./users.ts";

const PROVIDER = sourceAccount("identity provider");
const REPEAT_MS = 60_000;

/** Records the users that the identity provider adds, and the roles and profiles that it changes. */
export function auditProviderChanges(audit: Audit, store: Store) {
  return async (before: User | undefined, after: User, issuedAt: number): Promise<void> => {
    const { id, name, role } = after;
    const profile = after.profiles.join();
    if (before?.role === role && before.profiles.join() === profile) return;
    // Requests that come together with the same claims all see the change, on any replica.
    if ((await store.increment(`audit-claims:${id}:${issuedAt}:${role}:${profile}`, REPEAT_MS)) > 1) return;
    const was = before && { role: before.role, profile: before.profiles.join() };
    await audit.recordChange(PROVIDER, before ? "user.change" : "user.add", name, {
      role,
      profile,
      before: was,
    });
  };
}
