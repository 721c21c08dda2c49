import { type ExpiringEntry, moveFormat1, type Store } from "@toolyard/store";
import { tokensIn } from "./tokens.ts";
import { usersIn } from "./users.ts";

/** Format 1 kept all users under one key, with one profile each, and each token under a key of its own. */
export async function moveIdentityFromFormat1(store: Store): Promise<void> {
  const [users, tokens] = [usersIn(store), tokensIn(store)];
  async function saveUsers({ value }: ExpiringEntry): Promise<void> {
    for (const { profile, ...user } of JSON.parse(value)) {
      const changedAt = Number((await store.get(`claimed:${user.id}`)) ?? 0);
      // The provider's users count as confirmed now, so that the upgrade shuts nobody out at once.
      const provider =
        user.source === "oidc" ? { groups: [], changedAt, confirmedAt: Date.now() } : undefined;
      await users.add({ ...user, profiles: profile === undefined ? [] : [profile], provider });
    }
  }
  const moves = [
    { prefix: "users", save: saveUsers },
    { prefix: "token:", save: ({ value }: ExpiringEntry) => tokens.add(JSON.parse(value)) },
  ];
  await moveFormat1(store, "identity", moves, ["users"]);
}
