import { distance } from "fastest-levenshtein";

/** No name is this long, and comparing one that is would be slow. */
const MAX_COMPARED_LENGTH = 200;
/** Everyone waits while names are compared, so in a larger catalog the rest are only searched for the text. */
const MAX_COMPARISONS = 2000;

/** A "Did you mean" sentence for the nearest of the names, or "" if none is near. */
export function suggest(typed: string, names: Iterable<string>): string {
  if (typed.length > MAX_COMPARED_LENGTH) return "";
  const wanted = typed.toLowerCase();
  let best: { name?: string; cost: number } = { cost: Math.max(2, wanted.length / 3) + 1 };
  let comparisons = 0;
  for (const name of names) {
    const candidate = name.toLowerCase();
    // Leaving out the server's prefix, or the end of a name, is as likely as a slip of two keys.
    const isPart = wanted.length > 2 && candidate.includes(wanted);
    const isCompared =
      Math.abs(candidate.length - wanted.length) < best.cost && comparisons++ < MAX_COMPARISONS;
    const cost = Math.min(isCompared ? distance(wanted, candidate) : Infinity, isPart ? 2 : Infinity);
    if (cost < best.cost) best = { name, cost };
  }
  return best.name === undefined ? "" : ` Did you mean "${best.name}"?`;
}
