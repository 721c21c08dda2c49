import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeCatalog, singleCatalog } from "./catalog.ts";
import { listingOf, RULES, SEEDED, serverOf, toolsNamed } from "./listings.fixture.ts";
import { mightOwn, qualify, refusesServer } from "./names.ts";

const offering = (server, names, options = {}) => listingOf(server, { tools: toolsNamed(...names) }, options);
const owners = ({ tools }) =>
  [...tools].map(([name, { server, definition }]) => [name, `${server.name}/${definition.name}`]);

// Few pieces, so that names often collide once they are joined, cut or made legal.
const piece = fc.constantFrom("a", "b", "_", "__", "-", ".", " a", "é", "😀", "x".repeat(30));
const word = fc.string({ unit: piece, minLength: 1, maxLength: 4 });
const anyRules = fc.record({
  separator: fc.constantFrom("__", "_", "-", "________"),
  maxLength: fc.integer({ min: 16, max: 128 }),
  onInvalid: fc.constant("rename"),
});
const anyListings = fc
  .uniqueArray(fc.tuple(word, fc.uniqueArray(word)), { selector: ([name]) => name, maxLength: 5 })
  .map((servers) => servers.map(([name, tools]) => offering(name, tools)));

test("every tool gets a legal name of its own, in order, that its server is known to own", () => {
  fc.assert(
    fc.property(anyListings, anyRules, (listings, rules) => {
      const catalog = mergeCatalog(listings, rules);
      expect(owners(catalog).map(([, owner]) => owner)).toEqual(
        listings.flatMap(({ server, tools }) => tools.map(({ name }) => `${server.name}/${name}`)),
      );
      expect(catalog.lists.tools.map(({ name }) => name)).toEqual([...catalog.tools.keys()]);
      for (const [name, { server }] of catalog.tools) {
        expect(name).toMatch(new RegExp(`^[A-Za-z0-9_-]{1,${rules.maxLength}}$`));
        expect(mightOwn(server, name, rules)).toBe(true);
      }
    }),
    SEEDED,
  );
});

test("adding a server changes no name of those before it", () => {
  fc.assert(
    fc.property(anyListings, anyRules, (listings, rules) => {
      const before = owners(mergeCatalog(listings.slice(0, -1), rules));
      expect(owners(mergeCatalog(listings, rules)).slice(0, before.length)).toEqual(before);
    }),
    SEEDED,
  );
});

test("aliases do not change between releases, since clients save them", () => {
  const nameOf = (server, tool) => qualify(serverOf(server), tool, RULES).name;
  expect([
    nameOf("git", "log"),
    nameOf("my server", "log"),
    nameOf("git", "repo.log"),
  ]).toMatchInlineSnapshot(`
    [
      "git__log",
      "my_server-d396__log",
      "git__repo_log_c09a9417",
    ]
  `);
});

test("two tools whose plain names coincide both stay reachable", () => {
  const catalog = mergeCatalog([offering("a", ["b_c"]), offering("a_b", ["c"])], {
    ...RULES,
    separator: "_",
  });
  expect(owners(catalog)).toEqual([
    ["a_b_c", "a/b_c"],
    [expect.stringMatching(/^a_b_c_\w{8}$/), "a_b/c"],
  ]);
  expect(catalog.notes).toEqual([{ server: "a_b", text: expect.stringContaining('"c" is served as') }]);
});

test("with no prefix the later server wins a clash, and that is noted", () => {
  const bare = { prefix: false };
  const catalog = mergeCatalog([offering("a", ["x", "y"], bare), offering("b", ["x"], bare)], RULES);
  expect(owners(catalog)).toEqual([
    ["y", "a/y"],
    ["x", "b/x"],
  ]);
  expect(catalog.notes).toEqual([{ server: "b", text: '"x" takes the place of the one from server "a"' }]);
});

test("skip leaves out a tool, or a server, whose name does not do", () => {
  const rules = { ...RULES, maxLength: 16, onInvalid: "skip" };
  const catalog = mergeCatalog([offering("s", ["a.b", "x".repeat(13), "x".repeat(14)])], rules);
  expect([...catalog.tools.keys()]).toEqual([`s__${"x".repeat(13)}`]);
  expect(catalog.notes).toHaveLength(2);
  const names = ["my server", "s".repeat(14), "s".repeat(13)];
  expect(names.map((name) => refusesServer(serverOf(name), rules))).toEqual([true, true, false]);
  expect(refusesServer(serverOf("my server", { prefix: false }), rules)).toBe(false);
  expect(refusesServer(serverOf("my server"), RULES)).toBe(false);
});

test("prompts are named as tools are, and a server alone keeps its own names", () => {
  const listing = listingOf("s", { tools: toolsNamed("a.b"), prompts: [{ name: "greet" }] });
  expect(mergeCatalog([listing], RULES).lists.prompts).toEqual([{ name: "s__greet" }]);
  expect(singleCatalog(listing).lists).toMatchObject({
    tools: [{ name: "a.b" }],
    prompts: [{ name: "greet" }],
  });
  expect(singleCatalog(undefined).lists.tools).toEqual([]);
});

test("a name of 64 characters is kept, and one of 65 gets an alias", () => {
  const named = (length) => qualify(serverOf("s"), "t".repeat(length - "s__".length), RULES);

  expect(named(64)).toEqual({ name: `s__${"t".repeat(61)}`, isAlias: false });
  expect(named(65)).toEqual({ name: expect.stringMatching(/^s__t{52}_[\da-f]{8}$/), isAlias: true });
});
