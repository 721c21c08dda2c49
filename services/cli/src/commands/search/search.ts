import { bodyOf, type ClientFlags, withApi } from "../../client/api-client.ts";
import { UsageError } from "../../output/exit.ts";
import { pluralise, print, printJson, table } from "../../output/print.ts";

export async function stats(flags: ClientFlags & { days?: string }): Promise<void> {
  const found = await withApi(flags, (api) => bodyOf(api.search.stats.$get({ query: { days: flags.days } })));
  if (flags.json) return printJson(found);
  const { searches, followed, ranks } = found;
  print(`Searches: ${searches}. Followed by a call: ${followed}.`);
  const rows = ranks.map(({ rank, searches: count }) => [
    rank,
    String(count),
    `${Math.round((100 * count) / followed)}%`,
  ]);
  if (followed > 0) print(table([["RANK", "SEARCHES", "SHARE"], ...rows]));
}

export async function forget(flags: ClientFlags & { user?: string; all?: true }): Promise<void> {
  const { user, all } = flags;
  if (all && user !== undefined) throw new UsageError("Give --user or --all, not both.");
  const { records } = await withApi(flags, (api) =>
    bodyOf(api.search.forget.$post({ json: all ? { all } : { user } })),
  );
  print(`Forgot ${pluralise(records, "record")}, each of one person's searches for one tool.`);
}
