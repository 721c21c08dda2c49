import fc from "fast-check";
import { expect, test } from "vitest";
import { SEEDED } from "./listings.fixture.ts";
import { withCall, withFound, withSent } from "./working-set.ts";

const namesOf = (set) => set.map(({ name }) => name);
const roomFor = (limit, gone = []) => ({
  limit,
  isAlwaysLoaded: (name) => name === "pinned",
  exists: (name) => !gone.includes(name),
});

const name = fc.constantFrom("pinned", ..."abcdefgh");
const step = fc.oneof(
  fc.record({ find: fc.array(name, { maxLength: 4 }) }),
  fc.record({ send: fc.array(name) }),
  fc.record({ call: name }),
);

test("whatever happens, the set keeps its limit and order, and evicts what is worth least", () => {
  const steps = fc.array(step, { maxLength: 60, size: "max" });
  const holds = fc.property(fc.integer({ min: 1, max: 6 }), steps, (limit, history) => {
    let set = [];
    // By member: 0 until it is sent, then 1, and once it is called, the time of its last call.
    const worth = new Map();
    for (const [index, { find, send, call }] of history.entries()) {
      const before = namesOf(set);
      if (send) set = withSent(set, new Set(send));
      if (call) set = withCall(set, call);
      if (find) set = withFound(set, find, roomFor(limit));
      const after = namesOf(set);
      const wanted = [...new Set(find)].filter((found) => found !== "pinned").slice(0, limit);
      const evicted = before.filter((member) => !after.includes(member));
      const kept = before.filter((member) => after.includes(member));

      expect(after).toEqual([...kept, ...wanted.filter((found) => !before.includes(found))]);
      expect(after).toEqual(expect.arrayContaining(wanted));
      expect(after).toHaveLength(Math.min(limit, new Set([...before, ...wanted]).size));
      const spared = kept.filter((member) => !wanted.includes(member));
      const worthOf = (member) => worth.get(member) ?? 0;
      expect(Math.max(...evicted.map(worthOf))).toBeLessThanOrEqual(Math.min(...spared.map(worthOf)));

      for (const member of evicted) worth.delete(member);
      for (const member of after) {
        if (send?.includes(member) && !worth.has(member)) worth.set(member, 1);
        if (call === member) worth.set(member, 2 + index);
      }
    }
  });
  fc.assert(holds, SEEDED);
});

test("a tool that is gone is evicted before any other", () => {
  const set = withCall(withFound([], ["a", "b"], roomFor(2)), "b");
  expect(namesOf(withFound(set, ["c"], roomFor(2, ["b"])))).toEqual(["a", "c"]);
});

test("a member that has since been pinned gives up its place", () => {
  expect(namesOf(withFound([{ name: "a" }, { name: "pinned" }], ["b"], roomFor(2)))).toEqual(["a", "b"]);
});

test("calling the latest tool again, or one outside the set, needs no write", () => {
  const set = withCall([{ name: "a" }], "a");
  expect(withCall(set, "a")).toBe(set);
  expect(withCall(set, "b")).toBe(set);
});
