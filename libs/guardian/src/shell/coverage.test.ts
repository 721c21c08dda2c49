import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { allows, coverageOf, parseShellPattern, runsArbitraryCode } from "../index.ts";
import { scratchFolder } from "../scratch.fixture.ts";

/** Judges from `work`, which may be written, beside `docs`, which may be read. */
async function judge(allowed, command) {
  const top = scratchFolder();
  const [work, docs] = [join(top, "work"), join(top, "docs")];
  for (const folder of [join(work, "sub"), docs]) mkdirSync(folder, { recursive: true });
  symlinkSync(top, join(work, "sub/out"));
  const directories = [
    { path: work, access: "write" },
    { path: docs, access: "read" },
  ];
  const { why } = await coverageOf(command, work, {
    patterns: allowed.map(parseShellPattern),
    allowsPath: (path, access) => allows(directories, path, access),
  });
  return why;
}

test.each([
  [["cargo *"], "cargo"],
  [["cargo *"], "cargo build --manifest-path crates/a/Cargo.toml"],
  [["cargo *"], "cargo add 'x; y || $(z) `w`'"],
  [["cargo *"], "cargo check # && rm x"],
  [["cargo *"], "cargo \\\n  check"],
  [["cargo *"], "cargo fmt src/*.rs ~/a"],
  [["make all"], "\"make\"   a'l'\\l"],
  [["wc lib/*.js"], "wc lib/a.js"],
  [["wc lib/**"], "wc lib/deep/a..b.js"],
  [["wc '*'"], "wc \\*"],
  [["cargo *", "tail *"], "cargo test 2>&1 | tail -3; (cargo doc && { tail x; }) || tail y &"],
  [["cargo *"], "cargo test >/dev/null 2>/dev/stderr <<< text"],
  [["cargo *"], "cargo test > sub/new.log < ../docs/in"],
  [["cd *", "cargo *"], "cd sub && cargo test >> log"],
  [["ln *", "echo *"], "echo hi > x && ln -s x y"],
  [["ln *", "echo *"], "{ ln -s a b && echo hi; } > log"],
  [["ln *"], "ln -sv a b > log"],
  [["cp *", "echo *"], "cp a b && echo copied >> log"],
  [["git *", "cd *", "cargo *"], "git checkout main && cd sub && cargo test > log"],
  [["git *", "tail *"], "git log | tail -3 > log; git checkout main"],
  [["printf *"], "printf '%s\\n' a"],
  [["source .venv/bin/activate"], "source .venv/bin/activate"],
])("%j covers %j", async (allowed, command) => {
  expect(await judge(allowed, command)).toBeUndefined();
});

test.each([
  [[], "ls", "no --shell-allow pattern"],
  [["cargo *"], "cargo-watch", "no --shell-allow pattern"],
  [["cargo *"], "bin/cargo test", "no --shell-allow pattern"],
  [["make all"], "make all install", "no --shell-allow pattern"],
  [["wc lib/*.js"], "wc lib/deep/a.js", "no --shell-allow pattern"],
  [["wc lib/*.js"], "wc lib/*.js", "no --shell-allow pattern"],
  [["wc lib/**"], "wc lib/../../key", "no --shell-allow pattern"],
  [["wc lib/.*/key"], "wc lib/../key", "no --shell-allow pattern"],
  [["wc '*'"], "wc a", "no --shell-allow pattern"],
  ...[";", "&", "&&", "||", "|", "|&", "\n"].map((join) => [["cargo *"], `cargo a ${join} rm b`, '"rm b"']),
  [["cargo *"], "cargo $(rm b)", "command substitution"],
  [["cargo *"], 'cargo "`rm b`"', "command substitution"],
  [["cargo *"], "cargo >(rm b)", "process substitution"],
  [["cargo *"], 'cargo "$X"', "a variable"],
  [["cargo *"], "cargo $((1))", "arithmetic"],
  [["cargo *"], "cargo {a,b}", "brace expansion"],
  [["cargo *"], "RUSTC=rm cargo test", "sets a variable"],
  [["cargo *"], "cargo test {fd}>log", "sets a variable"],
  [["cargo *"], "cargo() { cargo; }", "more than commands"],
  [["cargo *"], "if cargo a; then cargo b; fi", "more than commands"],
  [["cargo *"], "cargo <<E\na\nE", "here-document"],
  [["cargo *"], 'cargo "test', "does not parse"],
  [["cargo *"], "cargo a\rrm b", "control characters"],
  [["cargo *"], "(\\\n(cargo))", "continues a line"],
  [["cargo *"], "cargo {PATH}\\\n>/dev/null", "continues a line"],
  [["cargo *"], "cargo <../docs/in >/dev/stdin", "could be that file"],
  [["cargo *"], "cargo 1<../docs/in >/dev/stdout", "could be that file"],
  [["cargo *"], "cargo > /proc/self/cwd/log", "would write /proc,"],
  [["cargo *"], "99999999999>/dev/null cargo", "descriptor above 9"],
  [["cargo *"], `cargo > ${"a/../".repeat(2000)}b`, "too long to follow"],
  [["cargo *"], "# cargo", "no command"],
  [["*"], "r? b", "expand a program's name"],
  [["cargo *"], "cargo > ../docs/log", "--write-dir"],
  [["cargo *"], "cargo <> ../docs/log", "--write-dir"],
  [["cargo *"], "cargo < ../key", "--read-dir"],
  [["cargo *"], "cargo > sub/out/log", "--write-dir"],
  [["cargo *"], "cargo > ~/log", "not known"],
  [["cargo *"], "cargo >& log", "other than 0, 1, 2"],
  [["cargo *"], "cargo > /dev/sda", "redirects to /dev/sda"],
  [["cd *", "cargo *"], "cd sub && cargo > out/log", "--write-dir"],
  ...[
    "ln -s /outside x && echo hi > x",
    "ln ../docs/in x; echo hi >> x",
    "(ln -s .. x) && { echo hi; } > x/made",
    "ln -s ../key x && echo < x",
    "ln -s .. x && cd x",
    "mv sub/out x | echo hi > x/made",
    "echo hi > x/made | cp -P sub/out x",
    "tar xf links.tar & echo hi > x",
    "echo hi > x & git checkout links",
  ].map((line) => [["*"], line, "could change where x"]),
  [["echo *"], "echo; echo > 'x\n'", "ends in a line break"],
  [["cd *"], "cd sub/out", "--read-dir"],
  [["cd *"], "cd ..", "where cd leads"],
  [["cd *"], "cd", "where cd leads"],
  [["printf *"], "printf -v PATH .", "could run the words"],
  [["test *"], "test -v 'a[$(rm b)]'", "could run the words"],
  [["export *"], "export -n PATH", "could run the words"],
])("%j does not cover %j", async (allowed, command, why) => {
  expect(await judge(allowed, command)).toContain(why);
});

test("the reason names every command that is not covered, and every redirection", async () => {
  const why = await judge(["ls"], "git status\nls > list; rm -rf x < ../key");

  expect(why.replace(/\/\S+\/key/, "/key")).toBe(
    'no --shell-allow pattern matches "git status" or "rm -rf x", and it would read /key, which no --read-dir covers, and it redirects output to "list" and input from "../key"',
  );
});

test("the reason names 20 commands, and counts the rest", async () => {
  const commands = Array.from({ length: 23 }, (_, at) => `run${at}`);
  expect(await judge([], commands.join(";"))).toMatch(/"run19" or 3 more$/);
});

test.each(["", "git pull && make", "git log > x", "git $X", "git 'a", "A=1 make"])(
  "the pattern %j is refused, since it could never match",
  (source) => {
    expect(() => parseShellPattern(source)).toThrow("could never match");
  },
);

test.each([
  ...["*", "**", "*/bin/*", "g* status", "bash *", "bash", "sh -c *", "/usr/bin/python3.12 *", "python *.py"],
  ...[
    "python -m *",
    "npx tsx@latest *",
    "pnpm tsx *",
    "python -m pdb *",
    "pixi run *",
    "bash -o pipefail",
    "python - x",
    "sudo -u app bash",
    "env *",
    "env A=1 *",
    "sudo *",
    "sudo -u root *",
    "sudo bash *",
    "npx *",
    "npx -y *",
  ],
  ...["uv run *", "uv *", "uv run python *", "npm run *", "npm exec *", "xargs *", "find *", "docker run *"],
])("%j amounts to running anything", (source) => {
  expect(runsArbitraryCode(parseShellPattern(source))).toBe(true);
});

test.each([
  ...["git *", "npx eslint", "npx eslint *", "npm test", "npm run build", "uv run pytest *", "make *"],
  ...[
    "python manage.py *",
    "python -m pytest *",
    "bash ci.sh",
    "node --version",
    "node --test",
    "docker ps",
    "cat src/**",
  ],
])("%j names what it runs", (source) => {
  expect(runsArbitraryCode(parseShellPattern(source))).toBe(false);
});

test("a command that is nested deeper than the parser can go is not covered, and is no pattern", async () => {
  const nested = `${"f() ".repeat(7000)}git`;
  expect(await judge(["git *"], nested)).toBe("it is nested too deeply");
  expect(() => parseShellPattern(nested)).toThrow("because it is nested too deeply");
});

// Each of these would outlast the test if its cost were a power of its length.
test("many wildcards are matched against a long word", async () => {
  const patterns = ["cat *a*a*a*a*a*a*b"];
  expect(await judge(patterns, `cat ${"a".repeat(1000)}`)).toMatch("no --shell-allow pattern matches");
  expect(await judge(patterns, `cat ${"a".repeat(1000)}b`)).toBeUndefined();
});

test("a long format is judged by its last conversion", async () => {
  expect(await judge(["printf *"], `printf ${"%".repeat(500_000)}s`)).toBeUndefined();
  expect(await judge(["printf *"], `printf ${"%".repeat(500_000)}ln`)).toMatch("bash could run the words");
});

test("a pattern of very many words, or with a very long one, is judged like any other", () => {
  expect(runsArbitraryCode(parseShellPattern(`${"env ".repeat(20_000)}make`))).toBe(false);
  expect(runsArbitraryCode(parseShellPattern(`${"env ".repeat(20_000)}bash`))).toBe(true);
  expect(runsArbitraryCode(parseShellPattern(`${"1".repeat(500_000)}x *`))).toBe(false);
});
