import { expect, test } from "vitest";
import { chooseVictim } from "./eviction.ts";

/** Each word is a person and a number, oldest first. A `!` is in a call, and a `?` holds no state. */
function victimAmong(words, requester) {
  const all = words.split(" ").map((word, usedAt) => ({
    word,
    person: word[0],
    usedAt,
    isIdle: !word.includes("!"),
    isDisposable: word.includes("?"),
  }));
  return chooseVictim(all, () => 1, requester)?.word;
}

test.each([
  ["one with no state, however new", "a1 a2 b1?", "a", "b1?"],
  ["the oldest of whoever holds most", "a1 b1 b2", "c", "b1"],
  ["their next oldest, if that is in a call", "a1 b1! b2", "c", "b2"],
  ["the requester's own, in a tie", "a1 b1", "b", "b1"],
  ["the oldest, when all hold the same and the requester nothing", "a1 b1", "c", "a1"],
  ["nobody who holds less than the requester", "a1 b1! b2!", "b", undefined],
  ["nothing that is in a call", "a1?! b1!", "c", undefined],
])("the victim is %s", (_name, words, requester, victim) => {
  expect(victimAmong(words, requester)).toBe(victim);
});
