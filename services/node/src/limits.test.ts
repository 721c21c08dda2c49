import { EventEmitter, once } from "node:events";
import {
  appendFileSync,
  existsSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { json } from "node:stream/consumers";
import { deferred, unlessAborted } from "@toolyard/base";
import { readSettings } from "@toolyard/config";
import { Approvals, DecisionLog, Guardian } from "@toolyard/guardian";
import { createLogger, Metrics } from "@toolyard/telemetry";
import { Supervisor, Upstreams } from "@toolyard/upstream";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { aroundDeadline, stopClock, stopDeadlines } from "../../../test/fixtures/clock.mjs";
import { requestArrivedAt, serveTools, toolServer } from "../../../test/fixtures/held.mjs";
import { listen } from "../../../test/fixtures/loopback.mjs";
import { withCodes } from "../../../test/fixtures/models.mjs";
import { scratch } from "../../../test/fixtures/scratch.mjs";
import { upstreamOptions } from "../../../test/fixtures/upstream-options.mjs";
import { Ripgrep } from "./files/ripgrep.ts";
import { Files } from "./files/text-file.ts";
import { Grants } from "./permissions/grants.ts";
import { askOnTerminal } from "./permissions/terminal.ts";
import { NodeService } from "./service.ts";
import { Shell } from "./shell/shell.ts";
import { createTools, TOOL_NAMES } from "./tools/tools.ts";

const MIB = 2 ** 20;
const log = createLogger("silent", false);
const { signal } = new AbortController();
const naming = (words) => expect.stringContaining(words);

/**
 * A node's tools, which may write in one folder. Its outside services are all at `url`. `call` gives a
 * result's text, after "Refused: " if it is an error.
 */
async function open({ url, editFormat = "edit_file", mode = "yolo", askPerson } = {}) {
  url ??= (await listen((_request, response) => response.writeHead(404).end())).url;
  const folder = realpathSync(scratch()(""));
  const file = scratch()("config.yaml");
  const written = {
    providers: { own: { type: "openai-compatible", base_url: url, model: "model" } },
    default_provider: "own",
    image: { model: "painter" },
    search: { jina: { base_url: url }, exa_mcp: { base_url: url } },
  };
  writeFileSync(file, JSON.stringify(written));
  const { settings } = await readSettings(file, {});
  const [supervisor, metrics, decisionLog] = [new Supervisor(), new Metrics(), new DecisionLog(log)];
  const upstreams = new Upstreams(upstreamOptions({ metrics }));
  const shell = await Shell.open({ supervisor, env: { PATH: process.env.PATH } });
  onTestFinished(() => Promise.all([supervisor.close(), upstreams.close(), shell.close()]));
  const ripgrep = new Ripgrep((launch) => supervisor.start(launch));
  const deps = { files: new Files(), ripgrep, shell, upstreams, settings, env: {}, editFormat };
  const tools = await createTools(TOOL_NAMES, deps, expect.unreachable);
  const policy = {
    rules: { directories: [{ path: folder, access: "write" }], patterns: [], ownPaths: [] },
    grants: new Grants(),
    approvals: new Approvals({ mode, guardian: new Guardian(settings, {}) }, decisionLog, log),
    askPerson,
    decisionLog,
    env: {},
  };
  const service = await new NodeService({ tools, policy, log, metrics }).open(false, {});
  const run = (name, args, caller) =>
    service.handle(
      "tools/call",
      { name, arguments: args },
      { affinity: "ada", capabilities: {}, signal, ...caller },
    );
  async function call(name, args, caller) {
    const { content, isError } = await run(name, args, caller);
    return (isError ? "Refused: " : "") + content[0].text;
  }
  return { run, call, supervisor, at: (name) => join(folder, name) };
}

const refused = (words) => expect.stringMatching(new RegExp(`^Refused: .*${words}`, "s"));

test("a node runs 64 calls at once", async () => {
  const answer = deferred();
  const { call } = await open({ mode: "prompt", askPerson: () => answer.promise });
  const start = () => call("manage_workspace", { action: "grant", path: "../elsewhere" });

  const calls = Array.from({ length: 64 }, start);
  await expect(start()).rejects.toThrow("at most 64 calls at once");
  answer.resolve(true);

  expect(await Promise.all(calls)).toEqual(Array(64).fill(naming("have read access")));
  expect(await start()).toContain("already have");
});

describe("an argument", () => {
  const text = (length) => "x".repeat(length);
  const globOf = (length) => `{a,${text(length - "{a,}".length)}}`;

  test.each([
    ["read_file", "path", 4096, (size) => ({ path: `${".".padEnd(size - 1, "/")}a` }), "hit"],
    ["glob", "pattern", 1024, (size) => ({ pattern: globOf(size) }), "/a"],
    ["grep", "include", 1024, (size) => ({ pattern: "hit", include: globOf(size) }), "/a:1:hit"],
    ["grep", "exclude", 1024, (size) => ({ pattern: "hit", exclude: text(size) }), "/a:1:hit"],
    ["grep", "pattern", 10_000, (size) => ({ pattern: "hit|".padEnd(size, "x") }), "/a:1:hit"],
    [
      "manage_workspace",
      "reason",
      1000,
      (size) => ({ action: "grant", path: "../b", reason: text(size) }),
      "You now have",
    ],
    ["web_search", "query", 2000, (size) => ({ query: text(size) }), "Found"],
    ["web_search", "max_results", 25, (size) => ({ query: "tools", max_results: size }), "Found"],
    ["read_url", "url", 8192, (size, url) => ({ url: `${url}/`.padEnd(size, "x") }), "A page"],
    ["image_generate", "prompt", 32_000, (size) => ({ prompt: text(size) }), "Made an image"],
  ])("of %s, %s, may reach %d", async (tool, field, most, argumentsOf, words) => {
    const exa = toolServer(() => ({ content: [{ type: "text", text: "Found" }] }));
    const { url } = await listen((request, response) => {
      if (tool === "web_search") return exa.handle(request, response);
      response.end(tool === "read_url" ? "A page" : JSON.stringify({ data: [{ b64_json: "AA==" }] }));
    });
    const { call, at } = await open({ url });
    writeFileSync(at("a"), "hit\n");

    const taken = await call(tool, argumentsOf(most, url));

    expect([taken.startsWith("Refused"), taken]).toEqual([false, naming(words)]);
    expect(await call(tool, argumentsOf(most + 1, url))).toEqual(refused(`<=${most}\\b.*${field}`));
  });
});

test("a path leads through 40 symbolic links", async () => {
  const { call, at } = await open();
  writeFileSync(at("0"), "reached");
  for (let link = 1; link <= 41; link++) symlinkSync(`${link - 1}`, at(`${link}`));

  expect(await call("read_file", { path: "40" })).toBe("reached");
  expect(await call("read_file", { path: "41" })).toEqual(refused("symbolic links"));
});

describe("a client's roots", () => {
  /** Asks for a folder outside the allowed one, for which the client's roots are needed. */
  async function granting() {
    const { call } = await open();
    let count = 0;
    return (ask) =>
      call(
        "manage_workspace",
        { action: "grant", path: `../${count++}` },
        { capabilities: { roots: {} }, ask },
      );
  }
  const listing = (length, uri = "note://root") => ({ roots: { roots: Array(length).fill({ uri }) } });

  test("are 1,000, with URIs of 8,192 characters", async () => {
    const grant = await granting();
    const uriOf = (length) => "note://".padEnd(length, "x");

    expect(await grant(async () => listing(1000))).toContain("You now have");
    expect(await grant(async () => listing(1001))).toEqual(refused("1000 roots"));
    expect(await grant(async () => listing(1, uriOf(8192)))).toContain("You now have");
    expect(await grant(async () => listing(1, uriOf(8193)))).toEqual(refused("8192 characters"));
  });

  test("are listed within 30 s", async () => {
    const grant = await granting();
    async function start() {
      const [asked, answer] = [deferred(), deferred()];
      const outcome = grant((_round, limit) => {
        asked.resolve();
        return unlessAborted(answer.promise, limit);
      });
      await asked.promise;
      return { outcome, answer: () => answer.resolve(listing(1)) };
    }

    expect(await aroundDeadline(30_000, stopClock(), start)).toEqual([
      naming("You now have"),
      refused("within 30 s"),
    ]);
  });
});

describe("output", () => {
  test("of read_file and read_url has 50,000 characters", async () => {
    let text = "x".repeat(50_000);
    const { url } = await listen((_request, response) => response.end(text));
    const { call, at } = await open({ url });
    function readBoth() {
      writeFileSync(at("a"), text);
      return Promise.all([call("read_file", { path: "a" }), call("read_url", { url })]);
    }

    const whole = text;
    expect(await readBoth()).toEqual([whole, whole]);
    text += "y";
    expect(await readBoth()).toEqual([
      naming(`${whole}\n[Cut within line 1`),
      `${whole}\n[Cut at 50000 characters.]`,
    ]);
  });

  test("of a command has 25,000 characters on each stream", async () => {
    const { run } = await open();

    const { structuredContent } = await run("shell", { command: "printf %25000s; printf %25001s >&2" });

    expect(structuredContent).toMatchObject({
      stdout: " ".repeat(25_000),
      stderr: `${" ".repeat(10_000)}\n[1 characters were cut here.]\n${" ".repeat(15_000)}`,
    });
  });

  test("of grep has 50,000 characters", async () => {
    const { call, at } = await open();
    function grep(length) {
      const lineOf = (number, size) => "x".repeat(size - `${at("a")}:${number}:\n`.length);
      const lines = Array.from({ length: 100 }, (_, index) =>
        lineOf(index + 1, index ? 500 : length - 49_500),
      );
      writeFileSync(at("a"), lines.join("\n"));
      return call("grep", { pattern: "x" });
    }

    expect(await grep(50_000)).toHaveLength(50_000);
    expect(await grep(50_001)).toContain("[Cut after 99 matches.");
  });
});

describe("files", () => {
  test("that are read or edited have 16 MiB", async () => {
    const { call, at } = await open();
    const read = () => call("read_file", { path: "a", end_line: 1 });
    const lengthen = () => call("edit_file", { path: "a", old_text: "one", new_text: "one!" });
    writeFileSync(at("a"), "one\n".padEnd(16 * MIB, "x"));

    expect([await read(), await lengthen()]).toEqual(["one\n", naming("Edited")]);
    expect(statSync(at("a")).size).toBe(16 * MIB + 1);
    expect([await read(), await lengthen()]).toEqual([refused("16 MiB"), refused("16 MiB")]);
  });

  test("in one diff are 50", async () => {
    const { call, at } = await open({ editFormat: "diff" });
    const creating = (length) => ({
      diff: Array.from(
        { length },
        (_, index) => `--- /dev/null\n+++ b/${index + 1}\n@@ -0,0 +1 @@\n+x\n`,
      ).join(""),
    });

    expect([await call("unified_diff", creating(51)), existsSync(at("1"))]).toEqual([
      refused("50 files"),
      false,
    ]);
    await call("unified_diff", creating(50));
    expect(readFileSync(at("50"), "utf8")).toBe("x\n");
  });

  test("that glob returns are 1,000", async (context) => {
    const { call, at } = await open();
    context.skip(at("1001").length >= 50, "Paths this long reach the limit on output first.");
    const glob = async () => (await call("glob", { pattern: "*" })).split("\n");
    for (let name = 1; name <= 1000; name++) writeFileSync(at(`${name}`), "");

    const whole = await glob();
    expect([whole.length, whole.at(-1)]).toEqual([1000, at("999")]);
    writeFileSync(at("1001"), "");
    expect((await glob()).slice(1000)).toEqual([naming("[Cut after 1000 files.")]);
  });
});

describe("grep", () => {
  test("takes max_results up to 5,000 and context_lines up to 50, and shows 500 characters of a line", async () => {
    const { call, at } = await open();
    const grep = (args) => call("grep", { pattern: "x", ...args });
    const line = "x".repeat(500);
    writeFileSync(at("a"), `${line}\n${line}y\n`);

    expect(await grep({ max_results: 5000, context_lines: 50 })).toBe(
      `${at("a")}:1:${line}\n${at("a")}:2:${line} [line cut]\n`,
    );
    expect(await grep({ max_results: 5001 })).toEqual(refused("<=5000\n.*max_results"));
    expect(await grep({ context_lines: 51 })).toEqual(refused("<=50\n.*context_lines"));
  });

  test("skips a file of over 64 MiB, unless it is the one that is asked for", async () => {
    const { call, at } = await open();
    const grep = (path) => call("grep", { pattern: "hit", path });
    writeFileSync(at("a"), Buffer.alloc(64 * MIB, `${"x".repeat(1023)}\n`).fill("hit\n", 0, 4));

    expect(await grep(".")).toBe(`${at("a")}:1:hit\n`);
    appendFileSync(at("a"), "\n");
    expect([await grep("."), await grep("a")]).toEqual([naming("Nothing in"), `${at("a")}:1:hit\n`]);
  });
});

test("a command and a value in its env have 30,000 characters, its description 1,000, and its timeout a day", async () => {
  const { call } = await open();
  const shell = ({ command = 30_000, value = 30_000, description = 1000, timeout_seconds = 86_400 }) =>
    call("shell", {
      command: "echo ${#A}".padEnd(command),
      env: { A: "x".repeat(value) },
      description: "x".repeat(description),
      timeout_seconds,
    });

  expect(await shell({})).toBe("30000\n[exit code 0]");
  expect(await shell({ command: 30_001 })).toEqual(refused("30000 characters.*command"));
  expect(await shell({ value: 30_001 })).toEqual(refused("30000 characters.*env"));
  expect(await shell({ description: 1001 })).toEqual(refused("1000 characters.*description"));
  expect(await shell({ timeout_seconds: 86_401 })).toEqual(refused("86400"));
});

test("a command has 120 s by default", async () => {
  const { call, supervisor } = await open();
  const starting = vi.spyOn(supervisor, "start");
  onTestFinished(() => starting.mockRestore());
  // A stand-in for the process, since the end of a real one is awaited on the real clock.
  async function start() {
    const streams = { stdout: new PassThrough(), stderr: new PassThrough(), stdio: [] };
    const child = Object.assign(new EventEmitter(), streams, { pid: 0 });
    function end(exitCode) {
      child.exitCode ??= exitCode;
      for (const event of ["exit", "close"]) child.emit(event);
    }
    const started = deferred();
    starting.mockImplementation(() => {
      started.resolve();
      return { child, stop: async () => end(137) };
    });
    const outcome = call("shell", { command: "true" });
    await started.promise;
    return { outcome, answer: () => end(0) };
  }

  expect(await aroundDeadline(120_000, stopClock(), start)).toEqual([
    "[exit code 0]",
    refused("timed out after 120 s, and was killed"),
  ]);
});

test("a search of files has 60 s", async () => {
  const { supervisor, at } = await open();
  // More than a pipe holds, so that ripgrep runs until its output is read.
  writeFileSync(at("a"), `${"x".repeat(9999)}\n`.repeat(200));
  const children = [];
  const ripgrep = new Ripgrep((launch) => {
    const started = supervisor.start(launch);
    children.push(started.child);
    return started;
  });
  const pass = stopClock(["setTimeout", "clearTimeout"]);
  async function countAfter(ms, isStopped) {
    const lines = ripgrep.search({ base: at("a"), args: ["x"] }, "\n", signal);
    await lines.next();
    const exited = once(children.at(-1), "exit");
    await pass(ms);
    if (isStopped) await exited;
    let count = 1;
    for await (const _line of lines) count++;
    return count;
  }

  expect(await countAfter(59_999, false)).toBe(200);
  await expect(countAfter(60_000, true)).rejects.toThrow("over 60 s");
});

describe("a service or a guardian", () => {
  const reply = (body) => (response) =>
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
  const image = (bytes) => reply({ data: [{ b64_json: Buffer.alloc(bytes).toString("base64") }] });
  const verdict = JSON.stringify({ reason: "Fine", risk: "low", decision: "approve" });
  const approval = async (response) => {
    const content = withCodes(verdict, JSON.stringify(await json(response.req)));
    reply({ choices: [{ message: { content }, finish_reason: "stop" }] })(response);
  };

  test.each([
    ["read_url", 60, (url) => ({ url }), reply("A page"), "A page"],
    ["image_generate", 300, () => ({ prompt: "A dot" }), image(1), "Made an image"],
    [
      "manage_workspace",
      90,
      (_url, count) => ({ action: "grant", path: `../${count}` }),
      approval,
      "You now have",
    ],
  ])("that %s waits for has %d s", async (tool, seconds, argumentsOf, answer, words) => {
    const service = await listen(() => {});
    const { call } = await open({ url: service.url, mode: "auto" });
    let count = 0;
    const next = () => call(tool, argumentsOf(service.url, count++));

    expect(
      await aroundDeadline(seconds * 1000, stopDeadlines(), () => requestArrivedAt(service, next, answer)),
    ).toEqual([naming(words), refused(`within ${seconds} s`)]);
  });

  test("that web_search waits for has 60 s", async () => {
    const exa = await serveTools(undefined, "web_search_exa");
    const { call } = await open({ url: exa.url });
    const start = () => exa.held(() => call("web_search", { query: "tools" }));

    expect(await aroundDeadline(60_000, stopDeadlines(), start)).toEqual(["", refused("within 60 s")]);
  });

  test("may make an image of over 8 MiB only for an output_path", async () => {
    let bytes = 8 * MIB;
    const { url } = await listen((_request, response) => image(bytes)(response));
    const { run, call, at } = await open({ url });
    const prompt = "A dot";

    expect((await run("image_generate", { prompt })).content[1].type).toBe("image");
    bytes++;
    expect(await call("image_generate", { prompt })).toEqual(refused("8 MiB. Give output_path"));
    expect((await run("image_generate", { prompt, output_path: "a" })).content).toHaveLength(1);
    expect(statSync(at("a")).size).toBe(8 * MIB + 1);
  });
});

describe("approval", () => {
  const petitionOf = (command) => ({
    action: { tool: "shell", caller: "ada", subject: { command } },
    isRepeatable: true,
    askPerson: async () => true,
  });

  /** Its guardian approves everything, and `reviewed` has each command that it saw. */
  function approvalsIn(mode) {
    const reviewed = [];
    const review = async ({ subject }) => ({ approved: reviewed.push(subject.command) > 0 });
    const approvals = new Approvals({ mode, guardian: { review } }, new DecisionLog(log), log);
    return { reviewed, ask: (command) => approvals.require(petitionOf(command), signal) };
  }

  test.each(["prompt", "auto"])(
    "under %s is for an action of up to 32,768 characters as JSON",
    async (mode) => {
      const { ask } = approvalsIn(mode);
      const ofLength = (length) => "x".repeat(length - JSON.stringify(petitionOf("").action).length);

      await expect(ask(ofLength(32_768))).resolves.toBeUndefined();
      await expect(ask(ofLength(32_769))).rejects.toThrow("over 32768 characters");
    },
  );

  test("is remembered for the 1,000 most recently used actions", async () => {
    const { ask, reviewed } = approvalsIn("auto");
    for (let command = 0; command < 1000; command++) await ask(command);

    for (const command of [0, 1000, 0, 2, 1]) await ask(command);

    expect(reviewed.slice(1000)).toEqual([1000, 1]);
  });

  test("at the terminal waits 10 minutes for an answer", async () => {
    const input = new PassThrough();
    const { call } = await open({ mode: "prompt", askPerson: askOnTerminal(input) });
    let asked = deferred();
    const write = vi.spyOn(process.stderr, "write").mockImplementation((text) => {
      if (text.includes("[y/N]")) asked.resolve();
    });
    onTestFinished(() => write.mockRestore());
    async function start() {
      asked = deferred();
      const outcome = call("manage_workspace", { action: "grant", path: `../${write.mock.calls.length}` });
      await asked.promise;
      return { outcome, answer: () => input.write("y\n") };
    }

    expect(await aroundDeadline(600_000, stopClock(), start)).toEqual([
      naming("You now have"),
      refused("nobody answered in time"),
    ]);
  });
});

describe("grants", () => {
  test("of one caller are 100", async () => {
    const { call } = await open();
    const grant = (name, access) =>
      call("manage_workspace", { action: "grant", path: `../of-${name}`, access });

    for (let name = 1; name <= 100; name++) expect(await grant(name)).toContain("You now have");

    expect(await grant(101)).toEqual(refused("100 grants"));
    expect(await grant(100, "write")).toContain("You now have");
  });

  test("are kept for the 10,000 most recent callers that have any", () => {
    const grants = new Grants();
    const grant = { path: "/work", access: "read" };
    for (let caller = 0; caller < 10_000; caller++) grants.add(`${caller}`, grant);
    grants.revoke("has none", grant.path);
    expect(grants.of("0")).toEqual([grant]);

    grants.add("another", grant);

    expect(["0", "1", "2"].map((caller) => grants.of(caller))).toEqual([[grant], [], [grant]]);
  });
});
