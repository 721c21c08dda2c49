import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeCatalog } from "../catalog.ts";
import { listingOf, RULES, SEEDED, toolsNamed } from "../listings.fixture.ts";
import { SearchIndexes } from "./indexes.ts";

const tool = (name, description, properties = {}) => ({
  name,
  description,
  inputSchema: { type: "object", properties },
});
const catalogOf = (...listings) => mergeCatalog(listings, RULES);

const CATALOG = catalogOf(
  listingOf("forge", {
    tools: [
      tool("createPullRequest", "Proposes a branch for merging."),
      tool("list_issues", "Lists the open issues.", {
        filter: { properties: { kinds: { items: { enum: ["regression"] } } } },
        due: { description: "Only those in this milestone." },
      }),
      tool("search", "Looks through code."),
      tool("search_all", "Search, search and search again: every search in one search."),
    ],
  }),
  listingOf(
    "office",
    {
      tools: [
        tool("export_powerpoint", "Saves slides."),
        tool("forecast", "查询城市的天气预报"),
        tool("search", "Looks through documents."),
      ],
    },
    { description: "The accounting department" },
  ),
);

async function find(text, { catalog = CATALOG, limit = 5, server = undefined } = {}) {
  const index = await new SearchIndexes().of(() => catalog);
  return index.search({ text, limit, server }).map(({ name }) => name);
}

test.each([
  ["the words of a name", "pull request", "forge__createPullRequest"],
  ["a name in another style", "ListIssues", "forge__list_issues"],
  ["a description", "slides", "office__export_powerpoint"],
  ["a parameter's description", "milestone", "forge__list_issues"],
  ["a nested parameter's choice", "regression", "forge__list_issues"],
  ["a server's name", "office search", "office__search"],
  ["a server's description", "accounting search", "office__search"],
  ["another form of a word", "merged branches", "forge__createPullRequest"],
  ["a missing letter", "isues", "forge__list_issues"],
  ["swapped letters", "sldies", "office__export_powerpoint"],
  ["a wrong letter", "bramch", "forge__createPullRequest"],
  ["a compound written apart", "power point", "office__export_powerpoint"],
  ["Chinese", "明天北京天气怎么样", "office__forecast"],
])("a tool is found by %s", async (_, text, name) => {
  expect((await find(text))[0]).toBe(name);
});

test("an exact name ranks first, in any of the ways to write it", async () => {
  expect((await find("search")).slice(0, 2).sort()).toEqual(["forge__search", "office__search"]);
  for (const text of ["office__search", " OFFICE__SEARCH ", "office/search"]) {
    expect((await find(text))[0]).toBe("office__search");
  }
});

test("whatever a tool is called, its listed name finds it first", async () => {
  const names = fc.uniqueArray(fc.stringMatching(/^[aAbB_. 天-]{1,6}$/u), { minLength: 1, maxLength: 8 });
  const findsEach = fc.asyncProperty(names, async (given) => {
    const catalog = catalogOf(...["a", "b"].map((name) => listingOf(name, { tools: toolsNamed(...given) })));
    for (const name of catalog.tools.keys()) expect(await find(name, { catalog, limit: 1 })).toEqual([name]);
  });
  await fc.assert(findsEach, { ...SEEDED, numRuns: 50 });
});

test("a search keeps to its server and limit, and an empty one lists", async () => {
  expect(await find("search", { server: "office" })).toEqual(["office__search"]);
  expect(await find("search", { limit: 2 })).toHaveLength(2);
  expect(await find("", { server: "office", limit: 2 })).toEqual([
    "office__export_powerpoint",
    "office__forecast",
  ]);
});

test.each(["zeppelin", "(.*", "__proto__"])("%j matches nothing", async (text) => {
  expect(await find(text)).toEqual([]);
});

test("indexing lets other work run, and a catalog that is replaced while it waits is skipped", async () => {
  const indexes = new SearchIndexes();
  const [skipped, last] = ["skipped", "last"].map((name) =>
    catalogOf(listingOf("s", { tools: toolsNamed(name) })),
  );
  let latest = skipped;
  const otherWork = setImmediate("other work");

  const first = indexes.of(() => CATALOG);
  const second = indexes.of(() => latest);
  latest = last;

  expect(await Promise.race([first, otherWork])).toBe("other work");
  expect((await second).search({ text: "", limit: 5 })).toMatchObject([{ name: "s__last" }]);
  expect(await indexes.of(() => CATALOG)).toBe(await first);
});

test("the 64th word of a query is searched for, and the 65th is not", async () => {
  expect(await find(`${"zeppelin ".repeat(63)}slides`)).toEqual(["office__export_powerpoint"]);
  expect(await find(`${"zeppelin ".repeat(64)}slides`)).toEqual([]);
});

test("a field's 4,000th character is searched, and the next is not", async () => {
  const tools = [tool("within", "q".padStart(4000)), tool("beyond", "q".padStart(4001))];

  expect(await find("q", { catalog: catalogOf(listingOf("s", { tools })) })).toEqual(["s__within"]);
});

test("a word of 40 characters is searched for, and one of 41 is not", async () => {
  const [within, beyond] = ["q".repeat(40), "z".repeat(41)];
  const catalog = catalogOf(listingOf("s", { tools: [tool("within", within), tool("beyond", beyond)] }));

  expect(await find(within, { catalog })).toEqual(["s__within"]);
  expect(await find(beyond, { catalog })).toEqual([]);
});

test("once a server has added 50,000 words, its later tools are found by known words and exact names", async () => {
  // With "0", which is the server's name and each tool's, these make 49,999 words.
  const words = Array.from({ length: 49_998 }, (_, at) => String(at + 1));
  const filling = Array.from({ length: 100 }, (_, at) =>
    tool(`0${"_".repeat(at)}`, words.slice(at * 500, (at + 1) * 500).join(" ")),
  );
  const tools = [...filling, tool("0-", "walrus"), tool("late", "zeppelin walrus")];
  const catalog = catalogOf(listingOf("0", { tools }), listingOf("other", { tools: [tool("t", "quince")] }));
  const index = await new SearchIndexes().of(() => catalog);
  const found = (text) => index.search({ text, limit: 5 }).map(({ name }) => name);

  expect(found("walrus").sort()).toEqual(["0__0-", "0__late"]);
  expect(found("zeppelin")).toEqual([]);
  expect(found("late")).toEqual(["0__late"]);
  expect(found("quince")).toEqual(["other__t"]);
});
