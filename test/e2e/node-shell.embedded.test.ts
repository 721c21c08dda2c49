import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { pidsIn } from "../fixtures/scratch.mjs";
import { MECHANISMS, WITHOUT_SANDBOX } from "../support/sandbox.mjs";
import { refusal } from "./cli-harness.ts";
import { isAlive, textOf, until } from "./harness.ts";
import { DIRECTORIES, devBox, NODE_TOKEN, toolNode } from "./node-harness.ts";

const YOLO = ["--tools", "shell", ...DIRECTORIES, "--yolo"];
/** Only SIGKILL ends the child early. */
const TREE = "(trap '' TERM HUP; exec sleep 120) & printf '%s\\n' $! $$ > pids; echo started; wait";

test("a command gives its output and exit code, cut in the middle when long", async () => {
  const { wire, done, at } = await toolNode(YOLO);
  const command = "pwd; echo $A > /dev/stderr; cat; exit 3";
  expect(await wire.call("shell", { command, env: { A: "b c" } })).toMatchObject({
    isError: true,
    structuredContent: { stdout: `${at("work")}\n`, stderr: "b c\n", exit_code: 3 },
  });
  const long = await done("shell", { command: "seq 100000" });
  expect(long).toMatch(/^1\n2\n.*\[\d+ characters were cut here.\].*\n100000\n\[exit code 0\]$/s);
  expect(long.length).toBeLessThan(50_000);
});

test("with no directory it runs in an empty scratch folder, which goes with the node", async () => {
  const node = await toolNode(["--tools", "shell", "--shell-allow", "ls -A", "--shell-allow", "pwd"]);
  const [scratch, next] = (await node.done("shell", { command: "pwd; ls -A" })).split("\n");
  expect([existsSync(scratch), next]).toEqual([true, "[exit code 0]"]);
  await node.stop();
  expect(existsSync(scratch)).toBe(false);
});

test("with nobody to ask, what is not covered is refused with the flag that would allow it", async () => {
  const { done, refused, at } = await toolNode([
    "--tools",
    "shell",
    ...DIRECTORIES,
    "--shell-allow",
    "echo *",
  ]);
  await done("shell", { command: "echo a > made" });
  expect(await refused("shell", { command: "echo; rm made" })).toMatch(/no terminal.*--shell-allow/);
  expect(await refused("shell", { command: "echo", env: { A: "" } })).toContain("sets variables");
  expect(await refused("shell", { command: "echo", working_dir: "../private" })).toContain("--read-dir");
  expect(await refused("shell", { command: "echo > ../docs/made" })).toContain("--write-dir");
  expect(readFileSync(at("work/made"), "utf8")).toBe("a\n");
});

test.each([
  [
    "its timeout",
    { timeout_seconds: 2 },
    async ({ call }) => expect(textOf(await call)).toMatch(/started.*timed out/s),
  ],
  ["cancellation", {}, ({ cancel }) => cancel.abort()],
  ["the node's death", {}, ({ node }) => node.stop("SIGKILL")],
])("progress is streamed, and %s ends the whole process tree", async (_, args, end) => {
  const node = await toolNode(YOLO, { env: { TMPDIR: devBox().dir } });
  const cancel = new AbortController();
  const received = [];
  const call = node.wire.result(
    "tools/call",
    { name: "shell", arguments: { command: TREE, ...args }, _meta: { progressToken: 1 } },
    { signal: cancel.signal, onMessage: ({ params }) => received.push(params.message) },
  );
  call.catch(() => {});
  await until(() => received.includes("started\n"));
  const pids = pidsIn(node.at("work/pids"));
  expect(pids).toHaveLength(2);
  await end({ call, cancel, node });
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
});

test("a command's environment holds none of the node's tokens or keys", async () => {
  const { done } = await toolNode(YOLO, {
    settings: {
      providers: { work: { type: "openai", api_key_env: "WORK" }, usual: { type: "openai" } },
      search: { exa_mcp: { api_key: "${SEARCH}" } },
      serve: { mcp: { pass_env: ["GH_TOKEN", "WORK", "OPENAI_API_KEY"] } },
    },
    env: {
      TOOLYARD_SECRET_KEY: "hunter2-".repeat(5),
      OPENAI_API_KEY: "hunter2-openai",
      WORK: "hunter2-work",
      SEARCH: "hunter2-search",
      COPY: `Bearer ${NODE_TOKEN}`,
      GH_TOKEN: "passed",
      EDITOR: "vi",
    },
  });
  const shown = await done("shell", { command: "env" });
  expect(shown).not.toMatch(new RegExp(`hunter2|${NODE_TOKEN}`));
  expect(shown.split("\n")).toEqual(expect.arrayContaining(["GH_TOKEN=passed", "EDITOR=vi"]));
});

describe.each(MECHANISMS)("with $mechanism", ({ mechanism, env }) => {
  const sandboxedNode = (args, options) => toolNode(args, { ...options, env });

  test("the sandbox shows only the allowed directories, each with its access", async () => {
    const { done, refused, at, pid } = await sandboxedNode([...YOLO, "--sandbox"], {
      files: { "docs/note": "note", "private/key": "hunter2" },
    });
    const allowed = "cp ../docs/note $TO && echo a > ~/a && cp ~/a $TMPDIR/b";
    const forbidden = [
      ...["../docs/new", "/usr/new", "/new"].map((path) => `touch ${path}`),
      "cat ../private/key",
      "ls .. | grep private",
      `cat /proc/${pid}/environ`,
      `kill -CONT ${pid}`,
      ...(mechanism === "namespaces" ? [`cat /proc/${pid}/cmdline`] : []),
    ];
    await Promise.all([
      done("shell", { command: allowed, env: { TO: "copy" } }),
      ...forbidden.map((command) => refused("shell", { command })),
    ]);
    expect(readFileSync(at("work/copy"), "utf8")).toBe("note");
    expect(await refused("shell", { command: "ls", working_dir: at("private") })).toContain(
      "outside the sandbox",
    );
  });

  test("the sandbox hides Toolyard's own folders inside an allowed directory", async () => {
    const { done, refused, user } = await sandboxedNode([
      "--tools",
      "shell",
      "--write-dir",
      ".",
      "--yolo",
      "--sandbox",
    ]);
    expect(existsSync(`${user.dataDir}/secret.key`)).toBe(true);
    await Promise.all([
      done("shell", { command: "touch work/new" }),
      refused("shell", { command: `cat ${user.dataDir}/secret.key` }),
      refused("shell", { command: "touch .config/toolyard/config.yaml" }),
      refused("shell", { command: "mv .local moved" }),
    ]);
  });

  test("a sandboxed command cannot make Toolyard's missing folder", async () => {
    const { refused, at } = await sandboxedNode(
      [
        "--tools",
        "shell",
        "--write-dir",
        ".",
        "--yolo",
        "--sandbox",
        "--config",
        "settings.yaml",
        "--data-dir",
        "data",
      ],
      { files: { "settings.yaml": "" } },
    );
    await refused("shell", {
      command: "mkdir -p .local/share/toolyard && touch .local/share/toolyard/secret.key",
    });
    expect(existsSync(at(".local/share/toolyard/secret.key"))).toBe(false);
  });

  test("a sandboxed command that swaps a folder for a link leads no file tool outside", async () => {
    const swap = "while test ! -e stop; do mv -T d real; mv -T link d; mv -T d link; mv -T real d; done";
    const { wire, done, at } = await sandboxedNode(
      ["--tools", "all", ...DIRECTORIES, "--sandbox", "--shell-allow", "bash swap"],
      {
        files: { "work/d/key": "plain", "private/key": "hunter2", "work/swap": swap },
      },
    );
    symlinkSync(at("private"), at("work/link"));
    const swapping = wire.call("shell", { command: "bash swap" });
    const calls = [
      ["read_file", { path: "d/key" }],
      ["grep", { pattern: ".", path: "d" }],
      ["edit_file", { path: "d/key", old_text: "2", new_text: "3" }],
    ];
    let shown = "";
    // Few reads find the folder in place throughout, so the loop goes on until one does.
    for (let round = 0; round < 25 || (round < 500 && !shown.includes("plain")); round++) {
      const results = await Promise.all([...calls, ...calls, ...calls].map((call) => wire.call(...call)));
      shown += results.map(textOf).join("\n");
    }
    await done("write_file", { path: "stop", content: "" });
    await swapping;
    expect(shown).toContain("plain");
    expect(shown).not.toContain("hunter2");
    expect(readFileSync(at("private/key"), "utf8")).toBe("hunter2");
  });

  test.each([
    [[], 0],
    [["--sandbox-network"], 1],
  ])("with --sandbox and %j, a local server gets %i requests", async (flags, count) => {
    const server = await listen((_request, response) => response.end());
    const { wire } = await sandboxedNode([...YOLO, "--sandbox", ...flags]);
    const command = `exec 3<>/dev/tcp/127.0.0.1/${server.port} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3`;
    await wire.call("shell", { command });
    expect(server.requests).toHaveLength(count);
  });
});

test("a node whose sandbox cannot start does not either", async () => {
  const args = ["serve", "mcp", "--port", "0", "--tools", "shell", "--sandbox"];
  expect(await devBox().run(args, { env: WITHOUT_SANDBOX })).toEqual(refusal(1, "The sandbox cannot start"));
});
