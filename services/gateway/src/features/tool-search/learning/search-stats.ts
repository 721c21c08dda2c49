import { z } from "@hono/zod-openapi";
import { sumOf } from "@toolyard/base";
import type { Store } from "@toolyard/store";

const DAY_MS = 86_400_000;
export const MAX_DAYS = 90;
const RANKS = ["1", "2", "3", "4", "5", "lower", "missed"] as const;

export const SearchStats = z
  .object({
    searches: z.number(),
    followed: z.number().describe("How many of them were followed by a successful call."),
    ranks: z
      .array(z.object({ rank: z.enum(RANKS), searches: z.number() }))
      .describe("Where those searches had the tool that was called. It is missed if they did not give it."),
  })
  .openapi("SearchStats");

/** Counts a search or, with the rank of the tool that was called after one, its outcome. Rank 0 is a miss. */
export async function countSearch(store: Store, rank?: number): Promise<void> {
  const name = rank === undefined ? "searches" : nameOf(rank);
  await store.increment(keyOf(0, name), (MAX_DAYS + 1) * DAY_MS);
}

/** The counts of that many days in UTC, with today. */
export async function readSearchStats(store: Store, days: number): Promise<z.infer<typeof SearchStats>> {
  async function total(name: string): Promise<number> {
    const counts = await Promise.all(Array.from({ length: days }, (_, ago) => store.get(keyOf(ago, name))));
    return sumOf(counts.map((count) => Number(count ?? 0)));
  }
  const ranks = await Promise.all(RANKS.map(async (rank) => ({ rank, searches: await total(rank) })));
  return { searches: await total("searches"), followed: sumOf(ranks.map(({ searches }) => searches)), ranks };
}

function nameOf(rank: number): string {
  return rank > 5 ? "lower" : String(rank || "missed");
}

function keyOf(daysAgo: number, name: string): string {
  return `search-stats:${Math.floor(Date.now() / DAY_MS) - daysAgo}:${name}`;
}
