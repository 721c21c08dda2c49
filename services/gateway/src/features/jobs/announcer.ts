import type { LiveUpdates } from "../../core/identity/live-updates.ts";

const INTERVAL_MS = 500;

/** Tells open pages that an account's jobs have changed: at once, and then at most twice a second. */
export function createJobAnnouncer(updates: Pick<LiveUpdates, "announce">): (accountId: string) => void {
  const accounts = new Set<string>();
  let timer: NodeJS.Timeout | undefined;

  function flush(): void {
    timer = accounts.size > 0 ? setTimeout(flush, INTERVAL_MS).unref() : undefined;
    for (const account of accounts) updates.announce("jobs", account);
    accounts.clear();
  }

  return (accountId) => {
    accounts.add(accountId);
    if (!timer) flush();
  };
}
