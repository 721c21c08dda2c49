import {
  Collection,
  createSealer,
  moveFormat1,
  rotateKey,
  type Store,
  UNCHANGED,
  WrongKey,
} from "@toolyard/store";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { entriesOf } from "../support/store-entries.mjs";

const SHORT_MS = 50;
const [KEY, NEXT_KEY] = [1, 2].map((fill) => createSealer(Buffer.alloc(32, fill)));

function notesIn(store: Store, sealWith = undefined, name = "notes") {
  return new Collection(store, {
    name,
    sealWith,
    idOf: ({ id }) => id,
    timeOf: ({ at }) => at,
    indexes: { all: () => "", tag: ({ tags = [] }) => tags },
    expiresAt: ({ expiresAt }) => expiresAt,
  });
}

/** `stores` gives the test's two instances of one adapter, on one backing. */
export function describeCollectionContract(stores: () => [Store, Store]): void {
  describe("collections", () => {
    it("page through an index as a sorted list would, after any writes", async () => {
      const [store, other] = stores();
      // Some of these begin others, and some hold the characters that index keys are made of.
      const texts = fc.constantFrom("", "a", "ab", 'a"', "a.b", "a\nb", "é", "😀");
      const notes = fc.record({ id: texts, at: fc.nat(12), tags: fc.array(texts, { maxLength: 3 }) });
      const writes = fc.array(fc.tuple(notes, fc.boolean()), { maxLength: 25, size: "max" });
      let runs = 0;
      const property = fc.asyncProperty(
        writes,
        texts,
        fc.integer({ min: 1, max: 4 }),
        fc.boolean(),
        async (steps, tag, limit, newestFirst) => {
          const name = `notes${runs++}`;
          const [writer, reader] = [notesIn(store, KEY, name), notesIn(other, KEY, name)];
          const model = new Map();
          for (const [note, isKept] of steps) {
            await (isKept ? writer.put(note) : writer.delete(note.id));
            if (isKept) model.set(note.id, note);
            else model.delete(note.id);
          }
          const expected = [...model.values()]
            .filter(({ tags }) => tags.includes(tag))
            .sort((a, b) => a.at - b.at || Buffer.from(a.id).compare(Buffer.from(b.id)));

          const found = [];
          for (let page = { next: undefined }, isFirst = true; isFirst || page.next; isFirst = false) {
            page = await reader.page("tag", tag, { limit, newestFirst, after: page.next });
            expect(page.items).toHaveLength(page.next ? limit : expected.length - found.length);
            found.push(...page.items);
          }
          expect(found).toEqual(newestFirst ? expected.reverse() : expected);
          expect([await reader.count("tag", tag), await reader.count("all", "")]).toEqual([
            expected.length,
            model.size,
          ]);
        },
      );
      await fc.assert(property, { seed: 1, numRuns: 60 });
    });

    it("page through several values of an index in order, with each record once", async () => {
      const notes = notesIn(stores()[0]);
      const tagged = { a: ["x"], b: ["x", "y"], c: ["z"], d: ["y"], e: ["x"] };
      for (const [at, [id, tags]] of Object.entries(tagged).entries()) await notes.put({ id, at, tags });

      for (const [newestFirst, expected] of [
        [false, ["abd", "e"]],
        [true, ["edb", "a"]],
      ]) {
        const read = (after) => notes.page("tag", ["y", "x", "unused"], { limit: 3, newestFirst, after });
        const first = await read();
        const pages = [first, await read(first.next)];
        expect(pages.map(({ items }) => items.map(({ id }) => id).join(""))).toEqual(expected);
      }
    });

    it("lose no change when processes write one record at once, and add it only once", async () => {
      const collections = stores().map((store) => notesIn(store));
      const added = await Promise.all(
        collections.map((notes, by) => notes.add({ id: "n", at: 1, by, count: 0 })),
      );
      const increment = (note) => ({ ...note, count: note.count + 1, tags: [String(note.count + 1)] });

      await Promise.all(Array.from({ length: 20 }, (_, at) => collections[at % 2].change("n", increment)));

      const [notes] = collections;
      expect(added[0]).toEqual(added[1]);
      expect(await notes.all("tag", "20")).toMatchObject([{ count: 20 }]);
      expect(await notes.count("tag", "19")).toBe(0);
    });

    it("count a revision for each write, and none for a change that writes nothing", async () => {
      const [notes, others] = stores().map((store) => notesIn(store));
      const before = await others.revision();

      await notes.put({ id: "n", at: 1 });
      await notes.change("n", () => UNCHANGED);
      await notes.delete("n");
      await notes.delete("n");

      expect([before, await others.revision()]).toEqual([0, 2]);
    });

    it("forget an expired record everywhere, and find the live ones behind many such", async () => {
      const [notes, others] = stores().map((store) => notesIn(store));
      const soon = () => Date.now() + SHORT_MS;
      await notes.put({ id: "saved", at: 1000, expiresAt: Date.now() + 600_000 });
      await notes.put({ id: "saved", at: 1000 });
      for (let at = 0; at < 250; at++) await notes.put({ id: `old${at}`, at, expiresAt: soon() });

      await expect.poll(() => others.get("old249")).toBeUndefined();

      expect(await others.page("all", "", { limit: 1 })).toEqual({ items: [{ id: "saved", at: 1000 }] });
      expect(await notes.add({ id: "old0", at: 2000 })).toEqual({ id: "old0", at: 2000 });
      expect(await others.count("all", "")).toBe(2);
    });

    it("seal their records, which a rotation moves to the new key with their indexes and expiry", async () => {
      const [store, other] = stores();
      const [sealed, plain] = [notesIn(store, KEY), notesIn(store, undefined, "plain")];
      for (let at = 0; at < 120; at++) await sealed.put({ id: `n${at}`, at, tags: ["t"], text: "private" });
      await plain.put({ id: "p", at: 1 });
      await sealed.put({ id: "brief", at: 1, expiresAt: Date.now() + 1500 });
      const rotated = notesIn(other, NEXT_KEY);
      expect(await other.getRecord("notes", "n0")).not.toContain("private");
      await expect(rotated.get("n0")).rejects.toThrow(WrongKey);

      await rotateKey(store, KEY, NEXT_KEY);

      expect(await rotated.all("tag", "t")).toHaveLength(120);
      expect(await plain.get("p")).toEqual({ id: "p", at: 1 });
      await expect.poll(() => rotated.get("brief")).toBeUndefined();
    });

    it("take over format 1's entries once, when two processes try and the first try was interrupted", async () => {
      const [store, other] = stores();
      await store.set("format-1", "");
      for (let at = 0; at < 120; at++) await store.set(`note:${at}`, JSON.stringify({ id: `n${at}`, at }));
      let saves = 0;
      function move(from, failsAt) {
        async function save({ value }) {
          if (++saves === failsAt) throw new Error("Interrupted.");
          await notesIn(from).add(JSON.parse(value));
        }
        return moveFormat1(from, "notes", [{ prefix: "note:", save }], ["note:count"]);
      }
      await expect(move(store, 70)).rejects.toThrow("Interrupted.");

      await Promise.all([move(store), move(other)]);
      const savesSoFar = saves;
      await move(other);

      expect([await notesIn(other).count("all", ""), saves]).toEqual([120, savesSoFar]);
      expect((await entriesOf(store, "note:")).map(({ key }) => key)).toEqual(["note:count"]);
    });
  });
}
