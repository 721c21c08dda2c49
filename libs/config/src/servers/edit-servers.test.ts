import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchPath } from "../files/scratch.fixture.ts";
import { ConfigError, readServers, removeServer, setServer } from "../index.ts";

const COMMENTED = `{
  "mcpServers": {
    // About a
    "a": { "command": "a" }, // After a
    // About b
    "b": {
      "command": "b", // Pinned
      "args": ["-x" /* Needed */, "1"]
    },
    // About c
    "c": { "command": "c" } // After c
  }
}
`;

function fileWith(text: string): string {
  const file = scratchPath("mcp.json");
  writeFileSync(file, text);
  return file;
}

async function definitions(file: string) {
  return (await readServers(file))?.entries.map(({ name, definition }) => [name, definition]);
}

test("a new file and its folder are private", async () => {
  const file = scratchPath("toolyard", "mcp.json");
  await setServer(file, "a", { command: "a", cwd: undefined });
  expect(readFileSync(file, "utf8")).toBe(
    `${JSON.stringify({ mcpServers: { a: { command: "a" } } }, null, 2)}\n`,
  );
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(statSync(dirname(file)).mode & 0o777).toBe(0o700);
});

test("an added entry goes last, and comments stay with their own entries", async () => {
  const file = fileWith(COMMENTED);
  await setServer(file, "d", { command: "d" });
  const added = '}, // After c\n    "d": {\n      "command": "d"\n    }';
  expect(readFileSync(file, "utf8")).toBe(COMMENTED.replace("} // After c", added));
});

test("an update keeps the comments inside the entry", async () => {
  const file = fileWith(COMMENTED);
  await setServer(file, "b", { command: "b2", args: ["-x", "2"] });
  expect(readFileSync(file, "utf8")).toBe(COMMENTED.replace('"b", //', '"b2", //').replace('"1"', '"2"'));
});

test("a removal takes only the entry", async () => {
  const file = fileWith(COMMENTED);
  expect(await removeServer(file, "b")).toBe(true);
  expect(readFileSync(file, "utf8")).toBe(COMMENTED.replace(/ {4}"b": \{.*?\n {4}\},\n/s, ""));
});

test("removing the last entry leaves no trailing comma", async () => {
  const file = fileWith('{ "mcpServers": { "a": {}, "b": {} } }');
  await removeServer(file, "b");
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({ mcpServers: { a: {} } });
});

test("a repeated name is removed everywhere", async () => {
  const file = fileWith('{ "servers": { "a": {}, "a": {} }, "mcpServers": { "a": {} } }');
  await removeServer(file, "a");
  expect(await definitions(file)).toEqual([]);
});

test("removing what is not there says so", async () => {
  expect(await removeServer(fileWith(COMMENTED), "z")).toBe(false);
  expect(await removeServer(scratchPath("mcp.json"), "z")).toBe(false);
});

test("the BOM, line ends, tabs, wrapper key, mode and symlink survive", async () => {
  const target = fileWith('\uFEFF{\r\n\t"servers": {}\r\n}\r\n');
  const link = scratchPath("link.json");
  chmodSync(target, 0o664);
  symlinkSync(target, link);
  await setServer(link, "a", { url: "u" });
  expect(readFileSync(target, "utf8")).toBe(
    '\uFEFF{\r\n\t"servers": {\r\n\t\t"a": {\r\n\t\t\t"url": "u"\r\n\t\t}\r\n\t}\r\n}\r\n',
  );
  expect(statSync(target).mode & 0o777).toBe(0o664);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
});

test("a dangling symlink gets its target", async () => {
  const target = scratchPath("mcp.json");
  const link = scratchPath("link.json");
  symlinkSync(target, link);
  await setServer(link, "a", {});
  expect(await definitions(target)).toEqual([["a", {}]]);
});

test("a file that does not parse is left alone", async () => {
  const broken = '{ "mcpServers": { "a": {} ';
  const file = fileWith(broken);
  await expect(setServer(file, "b", {})).rejects.toThrow(ConfigError);
  await expect(removeServer(file, "a")).rejects.toThrow(ConfigError);
  expect(readFileSync(file, "utf8")).toBe(broken);
});

test.each([
  COMMENTED,
  "// About nothing",
  '{"theme":"dark"}',
  '{"mcp":{"servers":{"a":{"command":"a",},/* After a */},},}',
  '{ "servers": {\n  "a": {} // After a\n  , "b": {}\n} }',
])("any series of edits to %j reads back as made", async (start) => {
  const name = fc.constantFrom("a", "b", "c", "7", "__proto__", 'q"é');
  const definition = fc.record(
    {
      command: fc.string(),
      args: fc.array(fc.string(), { maxLength: 2 }),
      env: fc.dictionary(name, fc.nat()),
    },
    { requiredKeys: [] },
  );
  const edits = fc.array(fc.tuple(name, fc.option(definition, { freq: 2 })), { maxLength: 6 });
  const comments = /(?:About|After) \w+/g;

  const readsBack = fc.asyncProperty(edits, async (steps) => {
    const file = fileWith(start);
    const model = new Map((await readServers(file))?.entries.map((entry) => [entry.name, entry.definition]));
    for (const [key, value] of steps) {
      if (value === null) {
        expect(await removeServer(file, key)).toBe(model.delete(key));
      } else {
        await setServer(file, key, value);
        model.set(key, value);
      }
    }
    expect(await definitions(file)).toEqual([...model]);
    expect(readFileSync(file, "utf8").match(comments)).toEqual(start.match(comments));
  });
  await fc.assert(readsBack, { seed: 1, numRuns: 30 });
});

test("arguments are added and removed, and each comment stays beside its own", async () => {
  const entry = (...lines: string[]): string =>
    `{\n  "mcpServers": {\n    "a": { "command": "a", "args": [\n${lines.map((line) => `      ${line}\n`).join("")}    ] }\n  }\n}\n`;
  const file = fileWith(entry('"-y", // Never ask', '"old",', "// Pinned", '"pkg@1" // Ask Ada first'));

  await setServer(file, "a", { command: "a", args: ["-q", "-y", "pkg@1", "--new"] });

  expect(readFileSync(file, "utf8")).toBe(
    entry('"-q",', '"-y", // Never ask', "// Pinned", '"pkg@1", // Ask Ada first', '"--new"'),
  );
});

test("any change to a list with comments gives that list, and keeps every comment", async () => {
  const words = fc.array(fc.constantFrom("a", "b", "c", "// d", "]"), { maxLength: 5 });
  const gaps = fc.constantFrom(" /* note */ ", " // note\n", "\n// note\n  ", "/* note\n*/");
  const property = fc.asyncProperty(
    words,
    words,
    gaps,
    fc.boolean(),
    async (before, args, gap, isCommaFirst) => {
      const list = before.map((word) => JSON.stringify(word)).join(isCommaFirst ? `,${gap}` : `${gap},`);
      const text = `{ "mcpServers": { "a": { "command": "a", "args": [${gap}${list}${gap}] } } }`;
      const file = fileWith(text);
      await setServer(file, "a", { command: "a", args });
      expect(await definitions(file)).toEqual([["a", { command: "a", args }]]);
      expect(readFileSync(file, "utf8").match(/note/g)).toEqual(text.match(/note/g));
    },
  );
  await fc.assert(property, { seed: 24, numRuns: 200 });
});
