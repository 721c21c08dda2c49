import type { AccessCache } from "./access-cache.ts";
import { type Audit, sourceAccount } from "./audit.ts";
import type { Principal } from "./principal.ts";
import { profileField, refusalOf, type User, type UserChange, type Users } from "./users.ts";

const ACCOUNT = sourceAccount("identity provider");
export const PROVIDER: Principal = {
  ...ACCOUNT,
  person: ACCOUNT.id,
  role: "admin",
  scopes: ["admin"],
  profiles: [],
};

/** Puts stored changes in force on every replica, audits them, and ends the work of anyone whom they shut out. */
export type ApplyChanges = (changes: UserChange[], by?: Principal) => Promise<void>;

export function createChangeApplier(users: Users, cache: AccessCache, audit: Audit): ApplyChanges {
  return async (changes, by = PROVIDER) => {
    const felt = changes.filter(
      ({ before, after }) => JSON.stringify(accessOf(before)) !== JSON.stringify(accessOf(after)),
    );
    if (felt.length === 0) return;
    await cache.invalidate();
    for (const { before, after } of felt) {
      const details = { ...accessOf(after), before: accessOf(before) };
      audit.record(by, { action: actionOf({ before, after }), subject: after.name, outcome: "ok", details });
      if (before && !refusalOf(before) && refusalOf(after)) await users.endWork(after, by);
    }
    await audit.flush();
  };
}

function accessOf(user: User | undefined): object | undefined {
  return (
    user && {
      role: user.role,
      profile: profileField(user),
      deactivated: user.isDeactivated,
      refusal: user.provider?.refusal,
    }
  );
}

function actionOf({ before, after }: UserChange): string {
  if (!before) return "user.add";
  if (before.isDeactivated === after.isDeactivated) return "user.change";
  return after.isDeactivated ? "user.deactivate" : "user.reactivate";
}
