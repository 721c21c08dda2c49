import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { home, inEachMode } from "../e2e/harness.ts";
import { OPEN } from "../e2e/team-harness.ts";
import { ROOT } from "../support/home.mjs";
import { BROWSER, condaBin, npmBin } from "./cache.mjs";
import { serveSite, team } from "./real-harness.ts";

const ofRepository = (name) => join(ROOT, "node_modules/.bin", name);

/** The pinned copy of each package, and what it needs to find the browser and to report to nobody. */
const PINNED = {
  memory: { command: ofRepository("mcp-server-memory") },
  filesystem: { command: ofRepository("mcp-server-filesystem") },
  "sequential-thinking": { command: npmBin("mcp-server-sequential-thinking") },
  fetch: { command: condaBin("mcp-server-fetch") },
  playwright: { command: npmBin("playwright-mcp"), args: ["--executable-path", BROWSER] },
  puppeteer: { command: npmBin("mcp-server-puppeteer"), env: { PUPPETEER_EXECUTABLE_PATH: BROWSER } },
  "chrome-devtools": {
    command: npmBin("chrome-devtools-mcp"),
    args: ["--executablePath", BROWSER],
    env: { CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: "1", CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" },
  },
};

/** A home in which `mcp add` has added these. Each entry then runs the pinned copy in place of npx or uvx. */
async function homeWith(...names) {
  const user = home({ settings: OPEN });
  for (const name of names) expect(await user.run(["mcp", "add", name])).toMatchObject({ code: 0 });
  const { mcpServers } = JSON.parse(readFileSync(user.serversFile, "utf8"));
  for (const [name, entry] of Object.entries(mcpServers)) {
    const { command, args = [], env } = PINNED[name];
    const own = entry.args.slice(entry.command === "npx" ? 2 : 1);
    Object.assign(entry, { command, args: [...own, ...args], env: { ...entry.env, ...env } });
  }
  user.writeServers(mcpServers);
  return user;
}

/** Node's own recursive listing would follow links. */
function filesNamed(name, { dir }) {
  return execFileSync("find", [dir, "-type", "f", "-name", name], { encoding: "utf8" }).trim().split("\n");
}

const note = (name) => ({ entities: [{ name, entityType: "note", observations: [] }] });

/** How to open a page in each browser, and to read the title of the page that is open. */
const BROWSERS = {
  playwright: {
    open: (url) => ["browser_navigate", { url }],
    read: ["browser_evaluate", { function: "() => document.title" }],
  },
  "chrome-devtools": { open: (url) => ["new_page", { url }], read: ["list_pages", {}] },
  puppeteer: {
    open: (url) => ["puppeteer_navigate", { url }],
    read: ["puppeteer_evaluate", { script: "document.title" }],
  },
};

inEachMode("the bundled servers", (mode) => {
  test("memory gives each person one file, which lasts through conversations and restarts", async () => {
    const user = await homeWith("memory");
    const first = await team(mode, { home: user });
    const [ada, bob] = await first.both("SDK 1");
    await Promise.all([
      ada("memory__create_entities", note("adas-note")),
      bob("memory__create_entities", note("bobs-note")),
    ]);
    const notesOf = async (person) =>
      (await person("memory__search_nodes", { query: "note" })).match(/\w+-note/g);
    expect([await notesOf(ada), await notesOf(bob)]).toEqual([["adas-note"], ["bobs-note"]]);

    await first.stop();
    const [laterAda, laterBob] = await (await team(mode, { home: user })).both("SDK 2 modern");
    expect([await notesOf(laterAda), await notesOf(laterBob)]).toEqual([["adas-note"], ["bobs-note"]]);
  });

  test("memory keeps every change that two conversations make at once", async () => {
    const { startConversation } = await team(mode, { home: await homeWith("memory") });
    const chats = [await startConversation("ada", "SDK 1"), await startConversation("ada", "SDK 2 legacy")];
    const names = Array.from({ length: 10 }, (_, at) => `n${at}-note`);
    await Promise.all(names.map((name, at) => chats[at % 2]("memory__create_entities", note(name))));
    const kept = await chats[0]("memory__search_nodes", { query: "note" });
    expect(kept.match(/\w+-note/g).sort()).toEqual(names);
  });

  test("filesystem shares the workspace, and cannot read a colleague's memory even if given the home folder", async () => {
    const user = await homeWith("memory", "filesystem");
    const { mcpServers } = JSON.parse(readFileSync(user.serversFile, "utf8"));
    user.writeServers({ ...mcpServers, wide: { ...PINNED.filesystem, args: [user.dir] } });
    const [ada, bob] = await (await team(mode, { home: user })).both("SDK 2 legacy");
    const workspace = (await ada("filesystem__list_allowed_directories")).split("\n").at(-1);
    const path = join(workspace, "plan.txt");

    await ada("filesystem__write_file", { path, content: "for the team" });
    await ada("memory__create_entities", note("adas-note"));

    expect(await bob("filesystem__read_text_file", { path })).toBe("for the team");
    expect(await bob("wide__read_text_file", { path })).toBe("for the team");
    const [hers] = filesNamed("memory.jsonl", user);
    expect(readFileSync(hers, "utf8")).toContain("adas-note");
    expect(await bob.attempt("wide__read_text_file", { path: hers })).toMatchObject({ isError: true });
  });

  const browsers = mode === "embedded" ? Object.keys(BROWSERS) : ["playwright"];
  test.each(browsers)(
    "%s gives two people, and one person's two conversations, a browser each",
    async (name) => {
      const site = await serveSite();
      const { startConversation } = await team(mode, { home: await homeWith(name) });
      const people = await Promise.all([
        startConversation("ada", "SDK 1"),
        startConversation("ada", "SDK 2 legacy"),
        startConversation("bob", "SDK 2 modern"),
      ]);
      const use = (person, [tool, args]) => person(`${name}__${tool}`, args);
      const { open, read } = BROWSERS[name];

      await Promise.all(people.map((person, index) => use(person, open(`${site}/as/person${index}`))));

      for (const [index, person] of people.entries()) {
        await use(person, open(site));
        expect([...new Set((await use(person, read)).match(/Hello \w+/g))]).toEqual([`Hello person${index}`]);
      }
    },
  );

  test("playwright writes each person's files into a folder of their own", async () => {
    const site = await serveSite();
    const user = await homeWith("playwright");
    const people = await (await team(mode, { home: user })).both("SDK 1");

    await Promise.all(
      people.map(async (person, index) => {
        await person("playwright__browser_navigate", { url: `${site}/as/person${index}` });
        await person("playwright__browser_snapshot", { filename: "page.md" });
      }),
    );

    const saved = filesNamed("page.md", user).map((path) => /Hello \w+/.exec(readFileSync(path, "utf8"))[0]);
    expect(saved.sort()).toEqual(["Hello person0", "Hello person1"]);
  });

  test("sequential-thinking counts each person's thoughts, and conda-forge's fetch serves both", async () => {
    const site = await serveSite();
    const { both } = await team(mode, { home: await homeWith("sequential-thinking", "fetch") });
    const [ada, bob] = await both("SDK 2 modern");
    const thought = { thought: "Hm.", thoughtNumber: 1, totalThoughts: 9, nextThoughtNeeded: true };
    const think = async (person) =>
      JSON.parse(await person("sequential-thinking__sequentialthinking", thought)).thoughtHistoryLength;

    expect([await think(ada), await think(ada), await think(bob), await think(ada)]).toEqual([1, 2, 1, 3]);

    const fetched = [ada, bob].map((person, index) =>
      person("fetch__fetch", { url: `${site}/as/person${index}`, raw: true }),
    );
    expect(await Promise.all(fetched)).toEqual([
      expect.stringContaining("Hello person0"),
      expect.stringContaining("Hello person1"),
    ]);
  });
});
