import { distance } from "fastest-levenshtein";

/** No name is this long, and comparing one that is would be slow. */
const MAX_COMPARED_LENGTH = 200;

/** A "Did you mean" sentence for the nearest of the names, or "" if none is near. */
export function suggest(typed: string, names: Iterable<string>): string {
  if (typed.length > MAX_COMPARED_LENGTH) return "";
  const wanted = typed.toLowerCase();
  let best: { name?: string; cost: number } = { cost: Math.max(2, wanted.length / 3) + 1 };
  for (const name of names) {
    const candidate = name.toLowerCase();
    // Leaving out the server's prefix, or the end of a name, is as likely as a slip of two keys.
    const isPart = wanted.length > 2 && candidate.includes(wanted);
    const cost = Math.min(distance(wanted, candidate), isPart ? 2 : Infinity);
    if (cost < best.cost) best = { name, cost };
  }
  return best.name === undefined ? "" : ` Did you mean "${best.name}"?`;
}
