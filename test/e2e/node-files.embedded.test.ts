import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test } from "vitest";
import { CLIENT_KINDS, client, openWire, textOf } from "./harness.ts";
import { DIRECTORIES, NODE_TOKEN, toolCaller, toolNode } from "./node-harness.ts";

const ALL = ["--tools", "all", ...DIRECTORIES];

test("read_file gives ranges, says where it was cut, and names what it cannot read", async () => {
  const { done, refused, at } = await toolNode(ALL, {
    files: {
      "work/a.txt": "\uFEFFone\ntwo\nthree",
      "work/long.txt": `${"x".repeat(99)}\n`.repeat(600),
      "work/wide.txt": Buffer.from("\uFEFFhello", "utf16le"),
    },
  });
  execFileSync("mkfifo", [at("work/pipe")]);
  expect(await done("read_file", { path: "a.txt", end_line: null })).toBe("one\ntwo\nthree");
  expect(await done("read_file", { path: "~/work/a.txt", start_line: 2, end_line: 2 })).toBe("two\n");
  expect(await done("read_file", { path: "long.txt" })).toMatch(/line 500 of 600. Go on with start_line 501/);
  expect(await refused("read_file", { path: "a.txt", start_line: 9 })).toContain("ends at line 3");
  expect(await refused("read_file", { path: "wide.txt" })).toContain("UTF-16");
  expect(await refused("read_file", { path: "." })).toContain("a directory");
  expect(await refused("read_file", { path: "pipe" })).toContain("not a regular file");
  expect(await refused("read_file", { path: "absent" })).toBe(
    `${at("work/absent")}: no such file or directory.`,
  );
});

test("writes and edits keep line ends, the BOM and the mode, and edits at once all last", async () => {
  const { done, at } = await toolNode(ALL, { files: { "work/run.sh": "\uFEFFa\r\nb\r\nc\r\n" } });
  const file = at("work/run.sh");
  chmodSync(file, 0o751);
  await Promise.all(
    ["a", "b", "c"].map((line) =>
      done("edit_file", { path: "run.sh", old_text: line, new_text: `${line}1\n2` }),
    ),
  );
  expect(readFileSync(file, "utf8")).toBe("\uFEFFa1\r\n2\r\nb1\r\n2\r\nc1\r\n2\r\n");
  const { ino } = statSync(file);
  await done("write_file", { path: "run.sh", content: "new" });
  await done("write_file", { path: "deep/er/b.txt", content: "é" });
  expect(statSync(file).ino).not.toBe(ino);
  expect(statSync(file).mode & 0o777).toBe(0o751);
  expect(readFileSync(at("work/deep/er/b.txt"), "utf8")).toBe("é");
  expect(readdirSync(at("work"))).toEqual(["deep", "run.sh"]);
});

test("a write that does not fit leaves the old content", async () => {
  const { refused, at, pid } = await toolNode(ALL, { files: { "work/a": "old" } });
  execFileSync("prlimit", ["--pid", String(pid), "--fsize=1000000"]);
  expect(await refused("write_file", { path: "a", content: "x".repeat(2_000_000) })).toBe(
    `${at("work/a")}: file too large.`,
  );
  expect([readdirSync(at("work")), readFileSync(at("work/a"), "utf8")]).toEqual([["a"], "old"]);
});

test("a diff changes all of its files or none", async () => {
  const { done, refused, at } = await toolNode([...ALL, "--edit-format", "diff"], {
    files: { "work/a": "\uFEFFone\r\ntwo\r\n", "docs/b": "b\n" },
  });
  const change = (name, from) => `--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-${from}\n+changed\n`;
  const create = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+made\n";
  expect(await refused("unified_diff", { diff: create + change("a", "other") })).toContain("does not match");
  expect(await refused("unified_diff", { diff: create + change("../docs/b", "b") })).toContain("--write-dir");
  expect(readdirSync(at("work"))).toEqual(["a"]);
  await done("unified_diff", { diff: create + change("a", "one") });
  expect(readFileSync(at("work/a"), "utf8")).toBe("\uFEFFchanged\r\ntwo\r\n");
  expect(readFileSync(at("work/new"), "utf8")).toBe("made\n");
  expect(await refused("unified_diff", { diff: create })).toContain("which exists");

  await done("unified_diff", {
    path: "a",
    diff: "@@ -1 +1 @@\n-\uFEFFchanged\n+\uFEFFfirst\n@@ -2,0 +3 @@\n+third\n",
  });
  expect(readFileSync(at("work/a"), "utf8")).toBe("\uFEFFfirst\r\ntwo\r\nthird\r\n");
  const clash = ["x", "x/y"].map((name) => create.replace("new", name)).join("");
  expect(await refused("unified_diff", { diff: clash })).toContain(`Patched only ${at("work/x")}.`);
});

test("glob and grep filter, show context and say when they were cut", async () => {
  const { done, refused, at } = await toolNode(ALL, {
    files: {
      "work/src/a.ts": "before\n--hit\nafter\n",
      "work/src/b.md": "hit\nhit\n",
      "work/c.ts": "z".repeat(200_000),
    },
  });
  const shown = async (tool, args) => (await done(tool, args)).replaceAll(`${at("work")}/`, "");
  expect(await shown("glob", { pattern: "*.ts" })).toBe("c.ts\nsrc/a.ts");
  expect(await shown("glob", { pattern: "*.ts", path: "src" })).toBe("src/a.ts");
  expect(await shown("grep", { pattern: "--hit", include: "*.ts", context_lines: 1 })).toBe(
    "src/a.ts-1-before\nsrc/a.ts:2:--hit\nsrc/a.ts-3-after\n",
  );
  expect(await shown("grep", { pattern: "hit", exclude: "*.ts", max_results: 1 })).toMatch(
    /^src\/b.md:1:hit\n\[Cut after 1 matches/,
  );
  expect(await shown("grep", { pattern: "z" })).toBe("c.ts: [A line is too long to show.]\n");
  expect(await refused("grep", { pattern: "(" })).toContain("unclosed group");
  expect(await refused("glob", { pattern: "../private/*" })).toContain("leads out of");
});

test("no link, .. or working directory reaches outside the allowed directories", async () => {
  const node = await toolNode(ALL, { files: { "private/key": "hunter2", "docs/note": "note" } });
  const { done, refused, at } = node;
  symlinkSync(at("private"), at("work/folder"));
  symlinkSync(at("private/key"), at("work/file"));
  symlinkSync(at("private/absent"), at("work/dangling"));
  for (const path of ["../private/key", "folder/key", "file", at("private/key")]) {
    expect(await refused("read_file", { path })).toContain(`--read-dir for ${at("private")}`);
    expect(await refused("grep", { pattern: ".", path })).toContain("--read-dir");
  }
  for (const path of ["dangling", "folder/new/file", "../docs/note", "folder/../beside"]) {
    expect(await refused("write_file", { path, content: "" })).toContain("--write-dir");
  }
  expect(await done("grep", { pattern: "hunter2" })).toContain("Nothing");
  expect(await done("glob", { pattern: "**" })).toContain("No file");
  expect(await done("read_file", { path: "../docs/note" })).toBe("note");
  expect(readdirSync(at("private"))).toEqual(["key"]);
  await expect
    .poll(() => node.decisions().at(-1))
    .toMatchObject({ msg: "allowed", by: "rule", path: at("docs/note") });
  expect(node.decisions()[0]).toMatchObject({ msg: "refused", by: "nobody", tool: "read_file" });
});

test("Toolyard's own folders are refused even inside an allowed directory, in yolo", async () => {
  const { done, refused, user } = await toolNode(["--tools", "all", "--write-dir", ".", "--yolo"], {
    servers: { a: { command: "hunter2" } },
  });
  for (const path of [user.serversFile, `${user.dataDir}/secret.key`, "/proc/self/environ"]) {
    expect(await refused("read_file", { path })).toContain("Toolyard's own");
  }
  const settings = ".config/toolyard/config.yaml";
  expect(await refused("write_file", { path: settings, content: "" })).toContain("Toolyard's own");
  expect(await refused("manage_workspace", { action: "grant", path: user.dataDir })).toContain("own");
  expect(await done("grep", { pattern: "hunter2" })).toContain("Nothing");
  expect(await done("glob", { pattern: "**" })).toContain("No file");
});

test("a client's roots are refused where no flag covers them, even in yolo", async () => {
  const { url, at } = await toolNode([...ALL, "--yolo"], {
    files: { "private/key": "hunter2", "work/a": "a", beside: "beside" },
  });
  const roots = ["private", "work"].map((folder) => ({ uri: pathToFileURL(at(folder)).href }));
  for (const kind of CLIENT_KINDS) {
    const caller = await client(kind, url, {
      token: NODE_TOKEN,
      capabilities: { roots: {} },
      prepare: (one) =>
        one.setRequestHandler(kind === "SDK 1" ? ListRootsRequestSchema : "roots/list", () => ({ roots })),
    });
    const use = async (name, args) => textOf(await caller.callTool({ name, arguments: args }));
    expect(await use("read_file", { path: at("private/key") })).toContain("in the client's root");
    expect(await use("manage_workspace", { action: "grant", path: at("private") })).toContain(
      "client's root",
    );
    expect(await use("shell", { command: "ls", working_dir: at("private") })).toContain("client's root");
    expect(await use("grep", { pattern: "hunter2", path: at(".") })).toContain("Nothing");
    expect(await use("read_file", { path: "a" })).toBe("a");
    expect(await use("read_file", { path: at("beside") })).toBe("beside");
  }
});

test("a grant is its caller's alone, read-only by default, and can be revoked", async () => {
  const node = await toolNode([...ALL, "--yolo"], { files: { "private/key": "" } });
  const session = async () => toolCaller(await openWire("legacy", node.url, { token: NODE_TOKEN }));
  const [mine, theirs] = [await session(), await session()];
  const path = node.at("private");
  await mine.done("manage_workspace", { action: "grant", path });
  expect(await mine.done("manage_workspace", { action: "list" })).toContain(`Granted to you: ${path} (read)`);
  expect(await theirs.refused("manage_workspace", { action: "revoke", path })).toContain("Yours: none");

  await mine.done("glob", { pattern: "*", path });
  await theirs.done("glob", { pattern: "*", path });
  await mine.done("write_file", { path: `${path}/new`, content: "" });
  await mine.done("shell", { command: "true", working_dir: path });
  await mine.done("manage_workspace", { action: "revoke", path });
  await mine.done("glob", { pattern: "*", path });

  await expect
    .poll(() => node.decisions().map(({ tool, by }) => `${tool} ${by}`))
    .toEqual([
      "manage_workspace yolo",
      "glob grant",
      "glob yolo",
      "write_file yolo",
      "shell yolo",
      "glob yolo",
    ]);
  expect(existsSync(`${path}/new`)).toBe(true);
});
