import { expect, test } from "vitest";
import { attribute, withNewSearch } from "./attribution.ts";

const MINUTE = 60_000;
const search = (term, shown, more = {}) => ({ at: 0, terms: [term], shown, credited: [], ...more });
const creditsOf = (found) => found?.credits.map(({ terms, weight }) => [terms[0], weight]);

test("a call counts for the search that gave its tool, and at half for earlier ones that missed it", () => {
  const found = attribute([search(1, ["x"]), search(2, ["y", "a"]), search(3, ["b"])], "a", undefined, 1);
  expect([creditsOf(found), found.rank]).toEqual([
    [
      [2, 1],
      [1, 0.5],
    ],
    2,
  ]);
  const next = attribute(found.searches, "b", undefined, 2);
  expect([creditsOf(next), next.rank]).toEqual([[[3, 1]], 1]);
});

test("a tool that no search gave counts for the last one, as a miss, but only if it is the first call", () => {
  const found = attribute([search(1, ["x"])], "a", undefined, 1);
  expect([creditsOf(found), found.rank]).toEqual([[[1, 1]], 0]);
  expect(attribute(found.searches, "b", undefined, 2)).toBeUndefined();
});

test("a search counts once for a tool, at half for later tools, and for three at most", () => {
  let searches = [search(1, ["a", "b", "c", "d"])];
  const weights = ["a", "a", "b", "c", "d"].map((tool) => {
    const found = attribute(searches, tool, undefined, 1);
    searches = found?.searches ?? searches;
    return found?.credits[0].weight;
  });
  expect(weights).toEqual([1, undefined, 0.5, 0.5, undefined]);
});

test("a search lasts 30 minutes in its conversation and 2 outside it, and never counts for an earlier call", () => {
  const searches = [search(1, ["a"], { conversation: "one", at: 10 })];
  const counts = (conversation, at) => attribute(searches, "a", conversation, at) !== undefined;
  expect([counts("one", 29 * MINUTE), counts("one", 31 * MINUTE), counts("one", 9)]).toEqual([
    true,
    false,
    false,
  ]);
  expect([counts("two", MINUTE), counts("two", 3 * MINUTE)]).toEqual([true, false]);
});

test("a new search ends those of its conversation that have counted, and five are kept", () => {
  const used = (term, conversation) => search(term, [], { credited: ["a"], conversation });
  const kept = withNewSearch([used(1), used(2, "other"), search(3, [])], search(4, []));
  expect(kept.map(({ terms }) => terms[0])).toEqual([2, 3, 4]);
  expect(withNewSearch(Array(5).fill(search(1, [])), search(2, []))).toHaveLength(5);
});
