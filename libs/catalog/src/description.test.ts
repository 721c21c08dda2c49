import fc from "fast-check";
import { expect, test } from "vitest";
import { describeAll, describeOne } from "./description.ts";
import { listingOf, SEEDED } from "./listings.fixture.ts";

const saying = (...texts) =>
  describeAll(texts.map((instructions, index) => listingOf(`s${index}`, { instructions }))).instructions;

test("instructions are attributed, and a server with none gets no section", () => {
  expect(saying(" Use me. ", " \n", undefined, "Me too.").split("\n\n").slice(1)).toEqual([
    '<server name="s0">\nUse me.\n</server>',
    '<server name="s3">\nMe too.\n</server>',
  ]);
  expect(saying(undefined, "")).toBeUndefined();
});

test("no text opens or closes a section, wherever it is cut", () => {
  const piece = fc.constantFrom("<", "/", " ", "\n", "server", "SERVER", "s", ">", "</servers>", "</server>");
  fc.assert(
    fc.property(
      fc.integer({ min: 3960, max: 4000 }),
      fc.array(piece, { size: "medium" }),
      (filler, pieces) => {
        const text = saying("x".repeat(filler) + pieces.join(""));
        expect(text.match(/<\s*\/?\s*server\b/gi)).toEqual(["<server", "</server"]);
      },
    ),
    SEEDED,
  );
});

test("long instructions are cut to a fair share, between characters", () => {
  expect(saying("x".repeat(4000))).not.toContain("[cut short]");
  expect(saying(`${"x".repeat(3999)}😀`)).toContain(`\n${"x".repeat(3999)} [cut short]\n`);
  expect(saying(...Array(8).fill("z".repeat(5000))).match(/z+ \[cut short\]/g)).toEqual(
    Array(8).fill(`${"z".repeat(2000)} [cut short]`),
  );
});

test("a run of a million spaces is cut like any other text", () => {
  expect(saying(`<${" ".repeat(1_000_000)}x`)).toContain(`\n<${" ".repeat(3999)} [cut short]\n`);
});

test("one server keeps its own instructions, and the capabilities that are carried", () => {
  const capabilities = { resources: { subscribe: true }, logging: {}, tasks: {} };
  expect(describeOne(listingOf("s", { capabilities, instructions: "<server>" }))).toEqual({
    capabilities: {
      tools: { listChanged: true },
      resources: { subscribe: true, listChanged: true },
      logging: {},
    },
    instructions: "<server>",
  });
});

test("a server's instructions are whole at 4,000 characters, and all servers' at 16,000", () => {
  const texts = (count, length) => Array(count).fill("z".repeat(length));

  expect(saying(...texts(4, 4000)).match(/z+.*/g)).toEqual(texts(4, 4000));
  expect(saying(...texts(1, 4001)).match(/z+.*/g)).toEqual([`${"z".repeat(4000)} [cut short]`]);
  expect(saying(...texts(5, 3200)).match(/z+.*/g)).toEqual(texts(5, 3200));
  expect(saying(...texts(4, 3200), ...texts(1, 3201)).match(/z+.*/g)).toEqual([
    ...texts(4, 3200),
    `${"z".repeat(3200)} [cut short]`,
  ]);
});

test("on its own route, a server's instructions are whole at 16,000 characters", () => {
  const said = (length) => describeOne(listingOf("s", { instructions: "z".repeat(length) })).instructions;

  expect(said(16_000)).toBe("z".repeat(16_000));
  expect(said(16_001)).toBe(`${"z".repeat(16_000)} [cut short]`);
});
