import { execFileSync } from "node:child_process";
import {
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { expect, test } from "vitest";
import { textOf } from "./harness.ts";
import { DIRECTORIES, toolNode } from "./node-harness.ts";

const PROGRAMS = ["ln", "mv", "cp", "tar", "git", "sh", "mkdir", "rm", "cd", "echo", "cat", "touch"];

/** A node whose folder has ways to make `x` a link to a file or a folder outside. */
async function nodeWithLinks() {
  const patterns = PROGRAMS.flatMap((program) => ["--shell-allow", `${program} *`]);
  const node = await toolNode(["--tools", "shell", ...DIRECTORIES, ...patterns]);
  const { at } = node;
  mkdirSync(at("outside"));
  writeFileSync(at("outside/file"), "private");
  symlinkSync(at("outside/file"), at("work/to-file"));
  symlinkSync(at("outside/new"), at("work/to-nothing"));
  symlinkSync(at("outside"), at("work/to-folder"));
  const script = `ln -s ../outside/file x; tar cf links.tar x; git init -q; git add x; rm x`;
  execFileSync("sh", ["-ec", script], { cwd: at("work"), stdio: "pipe" });
  return node;
}

test("no earlier command of an allowed command line leads a later path outside the allowed folders", async () => {
  const { wire, done, refused, at } = await nodeWithLinks();

  const command = `ln -s ${at("outside/file")} x && echo hi > x`;
  expect(await refused("shell", { command })).toContain("could change where x leads");
  expect(existsSync(at("work/x"))).toBe(false);

  for (const command of [
    "cp -P to-file x && echo hi > x",
    "cp -P to-nothing x && echo hi >> x",
    "cp -P to-file x && cat < x",
    "cp -l ../outside/file x && echo hi > x",
    "cp -P to-folder y; mv y x; { echo hi; } > x/new",
    "cp -P to-folder x && cd x && touch new",
    "tar xf links.tar && echo hi > x",
    "git checkout -- x && echo hi > x",
    "sh -c 'ln -s ../outside x' && echo hi > x/file",
    "mkdir x && cd x && mv ../x ../../moved && echo hi > new",
  ]) {
    const result = await wire.call("shell", { command });
    expect([result.isError, textOf(result)], command).toEqual([
      true,
      expect.stringContaining("now leads elsewhere"),
    ]);
    expect(readdirSync(at("outside")), command).toEqual(["file"]);
    expect(readFileSync(at("outside/file"), "utf8"), command).toBe("private");
    await done("shell", { command: "rm -rf x" });
  }
  expect(readdirSync(at("moved"))).toEqual([]);
});

test("an allowed command line whose paths stay inside runs unasked", async () => {
  const { done, at } = await nodeWithLinks();
  mkdirSync(at("work/real"));
  symlinkSync("real", at("work/alias"));
  writeFileSync(at("work/one"), "");
  linkSync(at("work/one"), at("work/two"));

  for (const command of [
    "mkdir -p a/b && cd a && cd b/ && echo hi > out && cat < out",
    "echo h > out && mv out old && echo hi > out; cat out",
    "git status >/dev/null && cd alias && echo hi > out && cd . && cat out",
    "echo hi | cat > \"it's \\$a -file\" && cat < 'it'\\''s $a -file'",
    `cp one copy && echo hi >> two && cat <${at("work/one")}`,
    "# 😀 a comment\ntouch é\necho hi>-n; cat ./-n",
  ]) {
    expect(await done("shell", { command }), command).toBe("hi\n[exit code 0]");
  }
});
