import { mkdirSync, symlinkSync } from "node:fs";
import { isAbsolute, join, normalize } from "node:path";
import { Failure } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, FUZZING, fuzz, oddText } from "../../../test/support/fuzzing.ts";
import { coverageOf, isWithin, parseShellPattern, realPath, runsArbitraryCode } from "./index.ts";
import { scratchFolder } from "./scratch.fixture.ts";
import { starMatches } from "./shell/wildcards.ts";

const SHELL = [
  ..."(){}[]<>|&;`$#*?~!=,",
  ...[
    "$(",
    "${",
    "$((",
    "((",
    "[[ ",
    "$[",
    "$'",
    '$"',
    "<(",
    "@(",
    "<<a\n",
    "<<<",
    "2>",
    "\\\n",
    "{ ",
    "&& ",
  ],
  ...[
    "f() ",
    "function f ",
    "if ",
    "case ",
    "for ",
    "coproc ",
    "time ",
    "! ",
    "a=",
    "a[",
    "../",
    "-a ",
    "env ",
  ],
];
const COMMANDS = [
  "git status",
  "git log --format='%h %s' \"a b\" src/*.ts | git hash-object --stdin > out 2>&1",
  "cd sub && (git diff; git add .) || { printf '%s\\n' failed >> log; }",
  "cat src/a.test.ts < in # note",
];
const PATTERNS = [
  "git *",
  "cd *",
  "printf *",
  "cat src/*.*.ts",
  "npx -y tsx '*' **/a",
  "env A=b python3.12 -m x",
];

/** Judges from a folder that may be used, with a link that leads out of it and one that leads nowhere. */
function judging() {
  const work = join(scratchFolder(), "work");
  mkdirSync(join(work, "sub"), { recursive: true });
  symlinkSync("..", join(work, "up"));
  symlinkSync("loop", join(work, "loop"));
  const rules = {
    patterns: PATTERNS.map(parseShellPattern),
    allowsPath: (path: string) => isWithin(path, work),
  };
  return { work, rules, judge: async (command: string) => (await coverageOf(command, work, rules)).why };
}

const commands = damaged(fc.constantFrom(...COMMANDS), SHELL);

test(
  "any command is covered or not, and no more is once a forbidden line is put first",
  FUZZING,
  async () => {
    const { judge } = judging();
    await fuzz(commands, { runs: 120, outcomes: ["covered", "uncovered"] }, async (command) => {
      if ((await judge(command)) !== undefined) return "uncovered";
      // Bash runs a first line whatever follows it, and a line that follows a whole command.
      for (const forbidden of ["rm x", "git log > up/x", "git $(rm x)"]) {
        expect(await judge(`${forbidden}\n${command}`)).toBeTypeOf("string");
        expect(await judge(`${command}\n\n${forbidden}`)).toBeTypeOf("string");
      }
      return "covered";
    });
  },
);

test("any pattern is refused or can be used, and covers no substitution", FUZZING, async () => {
  const { work, rules } = judging();
  const inputs = fc.tuple(damaged(fc.constantFrom(...PATTERNS), SHELL), commands);
  await fuzz(
    inputs,
    { runs: 120, outcomes: ["refused", "arbitrary", "narrow"] },
    async ([source, command]) => {
      try {
        const pattern = parseShellPattern(source);
        const judge = async (text: string) =>
          (await coverageOf(text, work, { ...rules, patterns: [pattern] })).why;
        await Promise.all([judge(command), judge(source)]);
        expect(await judge(`${source}\n\n$(rm x)`)).toBeTypeOf("string");
        return runsArbitraryCode(pattern) ? "arbitrary" : "narrow";
      } catch (error) {
        if (error instanceof ConfigError) return "refused";
        throw error;
      }
    },
  );
});

test("stars match what a regular expression's would", FUZZING, async () => {
  const stars = { "([^/]*)": { takesSlashes: false }, "(.*)": { takesSlashes: true } };
  const inputs = fc.tuple(
    fc.array(fc.constantFrom("a", "ab", "/", "", ...Object.keys(stars)), { maxLength: 6 }),
    fc.string({ unit: fc.constantFrom(..."aab/"), maxLength: 8 }),
  );
  await fuzz(inputs, { runs: 500, outcomes: ["fits", "does not"] }, ([sources, word]) => {
    const matched = starMatches(
      sources.map((source) => stars[source] ?? source),
      word,
    );
    expect(matched).toEqual(new RegExp(`^${sources.join("")}$`).exec(word)?.slice(1));
    return matched ? "fits" : "does not";
  });
});

test("any path is refused, or leads to one that leads to itself", FUZZING, async () => {
  const { work } = judging();
  const paths = fc.array(oddText(["/", "./", "sub/", "sub/../", "up/work/", "up/", "loop/"]), {
    maxLength: 4,
  });
  await fuzz(paths, { runs: 50, outcomes: ["refused", "inside"] }, async (parts) => {
    const real = await realPath(`./${parts.join("")}`.slice(0, 600), work).catch((error) => {
      if (!(error instanceof Failure)) throw error;
    });
    if (real === undefined) return "refused";
    expect([isAbsolute(real), normalize(real), await realPath(real, work)]).toEqual([true, real, real]);
    return isWithin(real, work) ? "inside" : "outside";
  });
});

test("a path of more names than the stack has room for is followed", async () => {
  await expect(realPath("loop/".repeat(20_000), judging().work)).rejects.toThrow("too many symbolic links");
});
