import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { coverageOf, isWithin, parseShellPattern } from "../index.ts";
import { scratchFolder } from "../scratch.fixture.ts";

const BASH = execFileSync("sh", ["-c", "command -v bash"], { encoding: "utf8" }).trim();
const BUILTINS = ["echo", "printf", "test", "cd", "eval", "declare", "read"];
const PATTERNS = ["git *", "npm test", "cat src/*.ts", ...BUILTINS.map((name) => `${name} *`)].map(
  parseShellPattern,
);

/** The patterns' meaning, written a second time. */
function isPermitted([program, ...args]) {
  if (program === "npm") return args.join("\0") === "test";
  if (program === "cat") return args.length === 1 && /^src\/[^/]*\.ts$/.test(args[0]);
  return program === "git";
}

/** A machine whose only programs record how they were run. `work` alone may be written. */
function machine() {
  const top = scratchFolder();
  const [bin, runs, outside] = ["bin", "runs", "outside"].map((name) => join(top, name));
  const work = join(outside, "work");
  for (const folder of [bin, runs]) mkdirSync(folder);
  const recorder = `#!/bin/sh\nprintf '%s\\0' "\${0##*/}" "$@" > '${runs}'/$$\n`;
  for (const name of ["git", "npm", "cat", "evil"]) writeFileSync(join(bin, name), recorder, { mode: 0o755 });

  function run(command) {
    rmSync(outside, { recursive: true, force: true });
    mkdirSync(join(work, "src"), { recursive: true });
    for (const name of ["src/a.ts", "src/b.ts", "evil", "-v"]) writeFileSync(join(work, name), "");
    symlinkSync(outside, join(work, "link"));
    const env = { PATH: bin, HOME: outside, X: "evil" };
    // This returns once every process has closed its output, those in the background too.
    const { stderr } = spawnSync(BASH, ["--norc", "-c", "--", command], {
      cwd: work,
      env,
      stdio: ["ignore", "pipe", "pipe", "pipe"],
      timeout: 10_000,
    });
    const faults = readdirSync(outside).filter((name) => name !== "work");
    for (const name of readdirSync(runs)) {
      const words = readFileSync(join(runs, name), "utf8").split("\0").slice(0, -1);
      rmSync(join(runs, name));
      if (!isPermitted(words)) faults.push(words.join(" "));
    }
    return [...faults, ...(String(stderr).match(/.*command not found/g) ?? [])];
  }

  run("");
  const rules = { patterns: PATTERNS, allowsPath: (path) => isWithin(path, work) };
  return { run, scriptOf: async (command) => (await coverageOf(command, work, rules)).script };
}

const ESCAPES = [
  "git $(evil)",
  'git "`evil`"',
  "git <(evil)",
  "git; evil",
  "$X",
  "eval evil",
  "test -v 'a[$(evil)]'",
  "printf -v 'a[$(evil)]' x",
  "declare 'a[$(evil)]=1'",
  "git >&'$(evil)'",
  "cat src/*.ts",
  "git > link/made",
  "cd link; git > made",
  "git > ~/made",
  "(\\\n(echo 'a[$(evil)]'))",
  "git > /proc/self/cwd/../made",
  "99999999999>/dev/null git",
];

test.each(ESCAPES)("the oracle sees %j go outside the rules, and they do not cover it", async (command) => {
  const { run, scriptOf } = machine();
  expect(run(command)).not.toEqual([]);
  expect(await scriptOf(command)).toBeUndefined();
});

const piece = fc.constantFrom(
  ...["evil", "test", "src/a.ts", "src", "link", "link/made", "../made", "made", "-v", "%n", "a[", "]", "X"],
  ...["'", '"', "\\", "\\\n", "`", "$", "$(", "(", ")", "${", "{", "}", ",", "..", "*", "?", "~", "=", "!"],
  ...["#", "<", ">", ">&", "2", "&", "|", ";", " ", "\t", "\n", "\u00a0", "$(evil)", "`evil`", "$'", "$["],
);
const text = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(""));
const word = fc
  .tuple(fc.constantFrom("", "", "'", '"'), text)
  .map(([quote, inside]) => quote + inside + quote);
const command = fc
  .tuple(
    fc.constantFrom("git", "git", "npm test", "cat src/a.ts", ...BUILTINS),
    fc.array(word, { maxLength: 3 }),
  )
  .map(([start, words]) => [start, ...words].join(" "));
const grouped = fc
  .tuple(fc.constantFrom(["", ""], ["", ""], ["(", ")"], ["( (", ") )"], ["{ ", ";}"]), command)
  .map(([[open, close], inside]) => open + inside + close);
const joined = fc
  .array(fc.tuple(grouped, fc.constantFrom(";", "&&", "||", "|", "&", "\n")), { minLength: 1, maxLength: 2 })
  .map((commands) => commands.flat().slice(0, -1).join(" "));
/** Half of them have a line continuation at some place. */
const script = fc.tuple(joined, fc.nat(200), fc.constantFrom("", "\\\n")).map(([source, place, added]) => {
  const at = place % source.length;
  return source.slice(0, at) + added + source.slice(at);
});

test("no covered command makes bash run a program outside the patterns, or write outside the directory", async () => {
  const { run, scriptOf } = machine();
  const tried = new Set();
  await fc.assert(
    fc.asyncProperty(script, async (source) => {
      const covered = tried.has(source) ? undefined : await scriptOf(source);
      fc.pre(covered !== undefined);
      tried.add(source);
      expect(run(covered)).toEqual([]);
    }),
    { seed: 20_261_226, numRuns: 800 },
  );
});
