// Decides which of a token's recent searches a successful call counts for.

const MAX_SEARCHES = 5;
const MAX_TOOLS_A_SEARCH = 3;
export const SAME_CONVERSATION_MS = 30 * 60_000;
const SAME_TOKEN_MS = 2 * 60_000;
/** The weight of a search for a tool that was not the first to be called after it, or that only a later search found. */
const WEAK = 0.5;

export interface RecentSearch {
  at: number;
  /** The name of whoever searched. */
  name: string;
  conversation?: string;
  /** The keyed hashes of its terms. */
  terms: number[];
  /** The tools that it gave, best first. */
  shown: string[];
  /** The tools that it has counted for. */
  credited: string[];
  /** Whether a call has been taken as its outcome. */
  isAnswered?: boolean;
}

export interface Attribution {
  /** The searches as they now are. */
  searches: RecentSearch[];
  credits: Array<{ terms: number[]; weight: number }>;
  /** If this call is a search's first outcome, the tool's rank in it from 1, or 0 if it missed the tool. */
  rank?: number;
}

/** A new search ends those of its conversation that have done their work. */
export function withNewSearch(searches: RecentSearch[], search: RecentSearch): RecentSearch[] {
  const isOver = (other: RecentSearch): boolean =>
    other.conversation === search.conversation && other.credited.length > 0;
  return [...searches.filter((other) => !isOver(other)), search].slice(-MAX_SEARCHES);
}

/** Gives nothing if the call teaches nothing. `at` is when the call began. */
export function attribute(
  searches: RecentSearch[],
  tool: string,
  conversation: string | undefined,
  at: number,
): Attribution | undefined {
  const within = (ms: number): RecentSearch[] =>
    searches.filter((search) => search.at <= at && at - search.at <= ms);
  const own =
    conversation === undefined
      ? []
      : within(SAME_CONVERSATION_MS).filter((search) => search.conversation === conversation);
  const candidates = own.length > 0 ? own : within(SAME_TOKEN_MS);
  if (candidates.some(({ credited }) => credited.includes(tool))) return undefined;
  const latest = candidates.at(-1);
  // A model may search for several tools before it calls any, so the search that gave the tool comes first.
  const main =
    candidates.findLast(({ shown }) => shown.includes(tool)) ?? (latest?.isAnswered ? undefined : latest);
  if (!main || main.credited.length >= MAX_TOOLS_A_SEARCH) return undefined;
  const earlier = candidates
    .slice(0, candidates.indexOf(main))
    .filter(({ credited }) => credited.length === 0);
  return {
    searches: searches.map((search) =>
      search === main || earlier.includes(search)
        ? { ...search, credited: [...search.credited, tool], isAnswered: search === main }
        : search,
    ),
    credits: [
      { terms: main.terms, weight: main.isAnswered ? WEAK : 1 },
      ...earlier.map(({ terms }) => ({ terms, weight: WEAK })),
    ],
    rank: main.isAnswered ? undefined : main.shown.indexOf(tool) + 1,
  };
}
