import { hash } from "node:crypto";
import { figure, percentile, table, verdict } from "./figures.mjs";
import { ask, find, recallAt, withGateway } from "./search-client.mjs";
import { repeated } from "./search-data.mjs";

const MEMBERS = 20;
const [FEW, MOST, MISLEADING] = [2000, 8000, 5000];
const [MANY_TOOLS, MANY_SEARCHES] = [10_000, 100_000];

/** A number from 0 to 1 that depends on nothing but its arguments, so that every run is the same. */
const chance = (...seed) => hash("sha256", seed.join("\n"), "buffer").readUInt32BE() / 2 ** 32;
const idOf = ({ server, name }) => `${server}/${name}`;

/** Measures what a team's searches do for the recall of a newcomer, who has taught the search nothing. */
export async function measureLearning({ name, tools, queries }, signal) {
  const shuffled = queries
    .map((query) => [chance(query.query), query])
    .sort(([one], [other]) => one - other)
    .map(([, query]) => query);
  const lessons = shuffled.slice(0, MOST).map(({ query, expected: [tool] }) => ({ query, tool }));
  const taught = new Set(lessons.map(({ query }) => query));
  const scored = shuffled.slice(MOST).filter(({ query }) => !taught.has(query));
  const ids = tools.map(idOf);
  const otherThan = (tool, share) =>
    ids[(ids.indexOf(tool) + 1 + Math.floor(share * (ids.length - 1))) % ids.length];
  const hasHistory = (tool) => ids.indexOf(tool) % 2 === 0;
  const scoredCold = scored.filter(({ expected }) => !expected.some(hasHistory));

  const found = await withGateway(tools, async (toolyard) => {
    const team = await formTeam(toolyard, signal);
    const recall = async (asked = scored) => recallAt(5, (await team.askAsNewcomer(asked)).ranks);
    const after = async (teaching, asked) => teaching.then(() => recall(asked));
    const [none, coldBefore] = [await recall(), await recall(scoredCold)];
    const few = await after(team.teach(lessons.slice(0, FEW)));
    // The member sends the very queries that are scored, each time with the same wrong tool.
    const misleading = Array.from({ length: MISLEADING }, (_, at) => {
      const { query, expected } = scored[at % scored.length];
      return { query, tool: otherThan(expected[0], 0) };
    });
    const misled = await after(team.teachAsOne(misleading));
    await team.forget({ user: "loner" });
    const most = await after(team.teach(lessons.slice(FEW)));
    await team.forget({ all: true });
    const withMistakes = lessons.slice(0, FEW).map(({ query, tool }, at) => ({
      query,
      tool: at % 5 === 0 ? otherThan(tool, chance("mistake", query)) : tool,
    }));
    const noisy = await after(team.teach(withMistakes));
    await team.forget({ all: true });
    const cold = await after(team.teach(lessons.filter(({ tool }) => hasHistory(tool))), scoredCold);
    return { none, few, most, noisy, misled, coldBefore, cold };
  });

  const row = (label, value, target, isMet) => [label, `${figure(value, 1)}%`, target, isMet ? "yes" : "NO"];
  const atLeast = (label, value, least) => row(label, value, `${figure(least, 1)}%`, value >= least);
  return [
    `${name}: ${MEMBERS} members search and then call a tool. A newcomer then asks ${figure(scored.length)} other queries.`,
    table(
      ["Past searches", "recall@5", "at least", "met"],
      [
        ["None", `${figure(found.none, 1)}%`, "", ""],
        atLeast(figure(FEW), found.few, 85),
        atLeast(figure(MOST), found.most, 92),
        atLeast(`${figure(FEW)}, a fifth of them wrong`, found.noisy, 82),
        atLeast(`${figure(FEW)}, and ${figure(MISLEADING)} misleading`, found.misled, found.few - 2),
        ["None, for half of the tools", `${figure(found.coldBefore, 1)}%`, "", ""],
        atLeast("Of the other half only", found.cold, found.coldBefore - 3),
      ],
    ),
    await measureTime(tools, lessons, scored, signal),
  ];
}

async function measureTime(tools, lessons, scored, signal) {
  const many = repeated(tools, MANY_TOOLS);
  const positions = new Map(tools.map((tool, at) => [idOf(tool), at]));
  const copies = Math.floor(MANY_TOOLS / tools.length);
  const history = Array.from({ length: MANY_SEARCHES }, (_, at) => {
    const { query, tool } = lessons[at % lessons.length];
    const copy = Math.floor(chance("copy", at) * copies);
    return { query, tool: idOf(many[copy * tools.length + positions.get(tool)]) };
  });
  const { times } = await withGateway(many, async (toolyard) => {
    const team = await formTeam(toolyard, signal);
    await team.teach(history);
    return team.askAsNewcomer(scored);
  });
  const p95 = percentile(times, 0.95);
  const target = `a search of ${figure(MANY_TOOLS)} tools after ${figure(MANY_SEARCHES)} searches takes under 10 ms at p95`;
  return verdict(p95 < 10, target, `${figure(p95, 1)} ms`);
}

async function formTeam(toolyard, signal) {
  const { api } = toolyard;
  async function tokenFor(name) {
    await api("POST", "/users", { name });
    return (await api("POST", "/tokens", { user: name })).body.token;
  }
  const tokens = [];
  for (let at = 0; at < MEMBERS; at++) tokens.push(await tokenFor(`member${at}`));
  const [loner, newcomer] = [await tokenFor("loner"), await tokenFor("newcomer")];
  const { tools } = (await api("GET", "/tools")).body;
  const names = new Map(tools.map(({ server, originalName, name }) => [`${server}/${originalName}`, name]));

  async function searchAndCall(token, lessons) {
    for (const { query, tool } of lessons) {
      signal.throwIfAborted();
      await find(toolyard, query, 5, token);
      const result = await toolyard.call(encodeURIComponent(names.get(tool)), {}, { token });
      if (!result.content) throw new Error(result.detail);
    }
  }
  const shareOf = (lessons, member) => lessons.filter((_, at) => at % MEMBERS === member);
  return {
    teach: (lessons) => Promise.all(tokens.map((token, at) => searchAndCall(token, shareOf(lessons, at)))),
    teachAsOne: (lessons) => searchAndCall(loner, lessons),
    forget: (whose) => api("POST", "/search/forget", whose),
    askAsNewcomer: (queries) =>
      ask((query, limit) => find(toolyard, query, limit, newcomer), queries, signal),
  };
}
