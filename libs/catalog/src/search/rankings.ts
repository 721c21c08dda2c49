// A ranking is a list of tools' positions in an index, best first.

/** The usual constant is 60, under which the best match by meaning alone would lose to many middling ones. */
const FUSION_CONSTANT = 5;

/** BM25's weight for a term that this many of all the tools have. */
export function idfOf(count: number, total: number): number {
  return Math.log(1 + (total - count + 0.5) / (count + 0.5));
}

/** The wanted positions with the highest scores above zero. Among equals, the earlier comes first. */
export function bestOf(scores: Float64Array, limit: number, isWanted: (at: number) => boolean): number[] {
  const best: number[] = [];
  let least = 0;
  scores.forEach((score, at) => {
    if (score <= least || !isWanted(at)) return;
    best.splice(best.findLastIndex((other) => (scores[other] ?? 0) >= score) + 1, 0, at);
    best.splice(limit);
    least = scores[best[limit - 1] ?? -1] ?? 0;
  });
  return best;
}

/**
 * Past searches add only to the scores of tools that have been called, which would bury all others. So a tool with
 * no history keeps the place that its words give it, and yields one only to a new first choice.
 */
export function withPlacesKept(
  byWords: number[],
  withHistory: number[],
  hasHistory: (at: number) => boolean,
): number[] {
  const ranked = [...withHistory];
  const firstChoicesPlace = byWords.indexOf(withHistory[0] ?? -1);
  for (const [place, at] of byWords.entries()) {
    const lowest = firstChoicesPlace === -1 || firstChoicesPlace > place ? place + 1 : place;
    const now = ranked.indexOf(at);
    if (hasHistory(at) || (now !== -1 && now <= lowest)) continue;
    if (now !== -1) ranked.splice(now, 1);
    ranked.splice(lowest, 0, at);
  }
  return ranked;
}

/** Reciprocal rank fusion, which needs no knowledge of a model's scale. A tool that has no embedding yet counts twice by its words. */
export function fused(byWords: number[], byMeaning: number[], hasMeaning: (at: number) => boolean): number[] {
  const scores = new Map<number, number>();
  const add = (at: number, place: number, times: number): unknown =>
    scores.set(at, (scores.get(at) ?? 0) + times / (FUSION_CONSTANT + place));
  for (const [place, at] of byWords.entries()) add(at, place, hasMeaning(at) ? 1 : 2);
  for (const [place, at] of byMeaning.entries()) add(at, place, 1);
  return [...scores].sort(([, one], [, other]) => other - one).map(([at]) => at);
}
