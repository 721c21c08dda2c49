import fc from "fast-check";
import { expect, test } from "vitest";
import { describeAll, describeOne, instructionSections } from "./description.ts";
import { listingOf, SEEDED } from "./listings.fixture.ts";

const listingsOf = (texts) => texts.map((instructions, index) => listingOf(`s${index}`, { instructions }));
const saying = (...texts) => [...instructionSections(listingsOf(texts)).values()].join("\n\n");

test("the gateway's own instructions name the servers, within 400 characters", () => {
  expect(describeAll(listingsOf(["Use me.", undefined])).instructions).toBe(
    "Tools of these servers: s0, s1.",
  );
  expect(describeAll(listingsOf(Array(500).fill(""))).instructions).toMatch(
    /^Tools of these servers: s0, .{370,396}\.$/,
  );
  expect(describeAll([]).instructions).toBeUndefined();
});

test("instructions are attributed, and a server with none gets no section", () => {
  expect(saying(" Use me. ", " \n", undefined, "Me too.").split("\n\n")).toEqual([
    '<server name="s0">\nUse me.\n</server>',
    '<server name="s3">\nMe too.\n</server>',
  ]);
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

test("instructions are cut at 4,000 characters, between characters", () => {
  expect(saying("x".repeat(4000))).not.toContain("[cut short]");
  expect(saying(`${"x".repeat(3999)}😀`)).toContain(`\n${"x".repeat(3999)} [cut short]\n`);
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

test("on its own route, a server's instructions are whole at 16,000 characters", () => {
  const said = (length) => describeOne(listingOf("s", { instructions: "z".repeat(length) })).instructions;

  expect(said(16_000)).toBe("z".repeat(16_000));
  expect(said(16_001)).toBe(`${"z".repeat(16_000)} [cut short]`);
});
