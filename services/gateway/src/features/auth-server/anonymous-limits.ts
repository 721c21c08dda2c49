import { RateLimited } from "@toolyard/base";
import type { Collection, Store } from "@toolyard/store";
import ipaddr from "ipaddr.js";

const MAX_EACH_MINUTE = 60;

/** Counts a request that makes the gateway store or fetch something. `sender` is an address, or a person's id. */
export async function countRequest(store: Store, sender: string): Promise<void> {
  if ((await store.increment(`oauth-requests:${networkOf(sender)}`, 60_000)) <= MAX_EACH_MINUTE) return;
  throw new RateLimited(`The limit of ${MAX_EACH_MINUTE} sign-in requests a minute is reached.`, 60);
}

/** One machine may use any address of its IPv6 /64. */
function networkOf(sender: string): string {
  return ipaddr.IPv6.isValid(sender) ? ipaddr.IPv6.parse(sender).parts.slice(0, 4).join() : sender;
}

/** Anyone can fill these indexes. Dropping the oldest, rather than refusing the newest, keeps sign-ins possible. */
export async function dropOldest<Item extends { id: string }, Index extends string>(
  collection: Collection<Item, Index>,
  index: Index,
  max: number,
): Promise<void> {
  const excess = (await collection.count(index, "")) - max;
  if (excess <= 0) return;
  const { items } = await collection.page(index, "", { limit: excess });
  await Promise.all(items.map(({ id }) => collection.delete(id)));
}
