import { expect, test } from "vitest";
import { mergeCatalog } from "../catalog.ts";
import { listingOf, RULES } from "../listings.fixture.ts";
import { weightAt, withSearch } from "./evidence.ts";
import { SearchHistory } from "./history.ts";
import { fused, withPlacesKept } from "./rankings.ts";
import { ToolIndex } from "./tool-index.ts";

const NOW = Date.UTC(2027, 0, 1);
const DAY = 86_400_000;
const [UMBRELLA, RAIN] = [1, 2];

function indexOf(descriptions) {
  const tools = Object.entries(descriptions).map(([name, description]) => ({
    name,
    description,
    inputSchema: { type: "object" },
  }));
  const index = new ToolIndex();
  for (const tool of mergeCatalog([listingOf("sky", { tools })], RULES).tools.values()) index.add(tool);
  return index;
}

const TOOLS = {
  forecast: "Tells the weather.",
  seed: "Makes rain.",
  gauge: "Measures rain.",
  kite: "Flies.",
};

function team() {
  const history = new SearchHistory();
  return {
    history,
    teach(person, tool, hashes, { times = 1, daysAgo = 0 } = {}) {
      const empty = { person, server: "sky", tool, searches: 0, terms: [] };
      history.set(`${person} ${tool}`, withSearch(empty, hashes, times * weightAt(NOW - daysAgo * DAY)));
    },
    find(person, text, hashes, index = indexOf(TOOLS)) {
      const learned = history.scoresFor(index.entries, person, hashes, NOW);
      return index.search({ text, limit: 5 }, { learned }).map(({ definition }) => definition.name);
    },
  };
}

test("a word counts at once for its user, and for others once two people have used it", () => {
  const { teach, find, history } = team();
  teach("ada", "forecast", [UMBRELLA]);
  teach("bob", "kite", [99]);
  expect(find("ada", "umbrella", [UMBRELLA])).toEqual(["forecast"]);
  expect(find("cy", "umbrella", [UMBRELLA])).toEqual([]);
  teach("bob", "forecast", [UMBRELLA]);
  expect(find("cy", "umbrella", [UMBRELLA])).toEqual(["forecast"]);
  history.set("bob forecast", undefined);
  expect(find("cy", "umbrella", [UMBRELLA])).toEqual([]);
});

test("one busy person does not outvote two others", () => {
  const { teach, find } = team();
  for (const person of ["ada", "bob"]) teach(person, "forecast", [UMBRELLA], { times: 2 });
  teach("mal", "kite", [UMBRELLA], { times: 5000 });
  expect(find("cy", "umbrella", [UMBRELLA])).toEqual(["forecast", "kite"]);
});

test("old evidence yields to new, and then counts for nothing", () => {
  const { teach, find } = team();
  teach("ada", "kite", [UMBRELLA], { times: 3, daysAgo: 180 });
  teach("ada", "forecast", [UMBRELLA]);
  expect(find("ada", "umbrella", [UMBRELLA])).toEqual(["forecast", "kite"]);
  teach("ada", "kite", [UMBRELLA], { times: 3, daysAgo: 400 });
  expect(find("ada", "umbrella", [UMBRELLA])).toEqual(["forecast"]);
});

test("an exact name wins over any history", () => {
  const { teach, find } = team();
  teach("ada", "forecast", [RAIN], { times: 1000 });
  expect(find("ada", "kite", [RAIN])).toEqual(["kite", "forecast"]);
});

test("evidence about a tool outside the catalog changes no score", () => {
  const { teach, history } = team();
  const { entries } = indexOf(TOOLS);
  teach("ada", "forecast", [UMBRELLA]);
  const before = history.scoresFor(entries, "ada", [UMBRELLA], NOW).scores;
  teach("ada", "hidden", [UMBRELLA], { times: 9 });
  expect(before[0]).toBeGreaterThan(0);
  expect(history.scoresFor(entries, "ada", [UMBRELLA], NOW).scores).toEqual(before);
});

test("a record keeps its 400 strongest terms", () => {
  const empty = { person: "ada", server: "sky", tool: "kite", searches: 0, terms: [] };
  const many = Array.from({ length: 500 }, (_, at) => 100 + at);
  const { terms } = withSearch(withSearch(empty, [UMBRELLA], 2), many, 1);
  expect([terms.length, terms.at(-1)]).toEqual([400, [UMBRELLA, 2]]);
});

test("a tool with no history yields one place at most, and only to a new first choice", () => {
  const hasHistory = (at) => at >= 10;
  expect(withPlacesKept([1, 2], [10, 11, 12, 1, 2], hasHistory)).toEqual([10, 1, 2, 11, 12]);
  expect(withPlacesKept([10, 1], [10, 11, 12, 1], hasHistory)).toEqual([10, 1, 11, 12]);
});

test("fusion favours what both rankings have, and does not punish a tool that has no embedding yet", () => {
  expect(fused([1, 2], [3, 2], () => true)).toEqual([2, 1, 3]);
  expect(fused([1, 2], [3, 2], (at) => at !== 1)).toEqual([1, 2, 3]);
});
