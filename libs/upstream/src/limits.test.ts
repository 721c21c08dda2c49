import { existsSync, readFileSync, statSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { deferred } from "@toolyard/base";
import { parseServer } from "@toolyard/config";
import { createLogger } from "@toolyard/telemetry";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { padded } from "../../../test/fixtures/padded.mjs";
import { linesOf, scratch } from "../../../test/fixtures/scratch.mjs";
import { upstreamOptions } from "../../../test/fixtures/upstream-options.mjs";
import { listenOnLoopback } from "../../../test/support/loopback.mjs";
import { isAlive } from "../../../test/support/processes.mjs";
import { ConcurrencyLimit } from "./calls/concurrency-limit.ts";
import { Connection } from "./client/connection.ts";
import { readManifest } from "./client/discovery.ts";
import { OpenQuestions } from "./client/open-questions.ts";
import { Connector } from "./connections/connector.ts";
import { Outbox } from "./http/outbox.ts";
import { kindOf } from "./kinds/kind-of.ts";
import { LINE_OMITTED, StderrLog } from "./kinds/stdio/stderr-log.ts";
import { StdioTransport } from "./kinds/stdio/stdio-transport.ts";
import { Supervisor } from "./processes/supervisor.ts";
import { Upstreams } from "./upstreams.ts";

const MIB = 2 ** 20;
const log = createLogger("silent", false);
const { signal } = new AbortController();
const SIZED = fileURLToPath(new URL("../../../test/fixtures/sized.mjs", import.meta.url));
const EVENTS = { "content-type": "text/event-stream" };

function fakeTimers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
}

function openUpstream(definition, { longLived = false } = {}) {
  const upstreams = new Upstreams(upstreamOptions({ longLived }));
  onTestFinished(() => {
    vi.useRealTimers();
    return upstreams.close();
  });
  const server = parseServer("s", { isolation: "shared", ...definition }).config;
  return {
    call: (params = {}, affinity = "a") =>
      upstreams.call(
        { server, method: "tools/call", params, affinity, capabilities: {}, retries: false },
        { signal, notify: () => {} },
      ),
  };
}

/** A legacy HTTP server, which leaves its answers to calls to `answer`. */
async function serveCalls(answer) {
  let sessions = 0;
  const { url, close } = await listenOnLoopback(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (method === "tools/call") return answer(response, { id, params }, request);
    if (method !== "initialize") return response.writeHead(202).end();
    response.setHeader("mcp-session-id", String(++sessions));
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result: { protocolVersion: "2025-11-25" } }));
  });
  onTestFinished(close);
  return url;
}

const responseOf = ({ id, params }) =>
  padded(`{"jsonrpc":"2.0","id":${id},"result":{"text":"${params.text}"},"pad":"`, params.bytes, '"}');

function writeEvent(response, data) {
  for (const part of ["data: ", data, "\n\n"]) response.write(part);
}

describe("a message from a server may have 64 MiB", () => {
  test("as JSON", async () => {
    const { call } = openUpstream({
      url: await serveCalls((response, asked) => response.end(responseOf(asked))),
    });

    expect(await call({ bytes: 64 * MIB, text: "e" })).toEqual({ text: "e" });
    await expect(call({ bytes: 64 * MIB + 1, text: "é" })).rejects.toThrow("limit of 64 MiB");
  });

  test("as an event, even on a stream that could be resumed", async () => {
    const url = await serveCalls((response, asked) => {
      response.writeHead(200, EVENTS).write("id: 1\nretry: 50\ndata:\n\n");
      writeEvent(response, responseOf(asked));
      response.end();
    });
    const { call } = openUpstream({ url });

    expect(await call({ bytes: 64 * MIB, text: "e" })).toEqual({ text: "e" });
    await expect(call({ bytes: 64 * MIB + 1, text: "é" })).rejects.toThrow("limit of 64 MiB");
  });

  /** A legacy SSE server, which leaves it to `answer` to write each call's answer on the stream. */
  async function serveSse(answer) {
    let stream: ServerResponse;
    const { url, close } = await listenOnLoopback(async (request, response) => {
      if (request.method === "GET") {
        stream = response.writeHead(200, EVENTS);
        return stream.write("event: endpoint\ndata: /messages\n\n");
      }
      const { id, method, params } = await json(request);
      response.writeHead(202).end();
      const serverInfo = { jsonrpc: "2.0", id, result: { protocolVersion: "2024-11-05" } };
      if (method === "initialize") writeEvent(stream, JSON.stringify(serverInfo));
      if (method === "tools/call") answer(stream, { id, params });
    });
    onTestFinished(close);
    return openUpstream({ url, type: "sse" });
  }

  test("over legacy SSE", async () => {
    const { call } = await serveSse((stream, asked) => writeEvent(stream, responseOf(asked)));

    expect(await call({ bytes: 64 * MIB, text: "e" })).toEqual({ text: "e" });
    await expect(call({ bytes: 64 * MIB + 1, text: "é" })).rejects.toThrow("limit of 64 MiB");
  });

  test("and no more is kept of one that never ends, over legacy SSE", async () => {
    const { call } = await serveSse((stream) => stream.write(padded("data: ", 64 * MIB + 100, "")));

    await expect(call()).rejects.toThrow("limit of 64 MiB");
  });

  test("on stdio, where a larger one ends the server", async () => {
    const { call } = openUpstream({ command: process.execPath, args: [SIZED] });

    const { pid } = await call({ bytes: 64 * MIB, end: "\n" });
    expect(await call({ bytes: 100, end: "\n" })).toEqual({ pid });
    await expect(call({ bytes: 64 * MIB + 1, end: "" })).rejects.toThrow("limit of 64 MiB");
    await expect.poll(() => isAlive(pid)).toBe(false);
  });

  test("on stdio, with no more than the 64 KiB that are read together with its end", async () => {
    const { call } = openUpstream({ command: process.execPath, args: [SIZED] });

    await expect(call({ bytes: 64 * MIB + 64 * 1024, end: "\n" })).rejects.toThrow("limit of 64 MiB");
  });
});

test("a stdio server may have 64 MiB of requests to read, and then has 60 s to read them", async () => {
  const supervisor = new Supervisor();
  const folder = scratch()("");
  const args = ["-e", "setTimeout(() => {}, 60_000)"];
  const closed = vi.fn();
  const transport = new StdioTransport(
    "s",
    { command: process.execPath, args, env: {}, cwd: folder },
    supervisor,
    new StderrLog("s", folder, [], log, () => false),
    { closed },
  );
  onTestFinished(() => transport.close().then(() => supervisor.close()));
  const lineOf = (bytes) => ({ method: "x".repeat(bytes - '{"jsonrpc":"2.0","method":""}\n'.length) });
  fakeTimers();

  expect(transport.send(lineOf(64 * MIB))).toBeUndefined();
  expect(transport.send(lineOf(30))).toBeUndefined();
  const refused = transport.send(lineOf(30));
  vi.advanceTimersByTime(59_999);
  expect(closed).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);

  expect(closed).toHaveBeenCalledWith("has stopped reading its input");
  await expect(refused).rejects.toMatchObject({ status: 429, message: expect.stringContaining("64 MiB") });
});

describe("a list", () => {
  /** A page that has that many bytes as JSON. */
  const pageOf = (bytes, start = "x") => [start + "x".repeat(bytes - Buffer.byteLength(`["${start}"]`))];

  /** Reads the tools of a server that sends these pages. */
  async function read(pages) {
    const openTransport = (events) => ({
      async send({ id, method, params }) {
        const at = Number(params?.cursor ?? 0);
        const page = { tools: pages[at], nextCursor: at + 1 < pages.length ? String(at + 1) : undefined };
        const result = method === "initialize" ? { protocolVersion: "2025-11-25" } : page;
        if (id !== undefined) events.message({ jsonrpc: "2.0", id, result });
      },
      close: async () => {},
    });
    const server = parseServer("s", { command: "tool" }).config;
    const connection = new Connection({
      server,
      transport: { kind: kindOf(server), open: openTransport },
      era: "legacy",
      eras: {},
      startTimeoutMs: 50_000,
    });
    return (await readManifest(connection, { signal })).tools.length;
  }

  test.each([
    ["entries", 20_000, 20_000, (size) => [Array(size - 1).fill({}), [{}]]],
    ["pages", 2000, 2000, (size) => Array(size).fill([{}])],
    ["bytes", 64 * MIB, 64, (size) => [...Array(63).fill(pageOf(MIB)), pageOf(size - 63 * MIB, "é")]],
  ])("may have %s up to %d", async (_unit, most, entries, pagesOf) => {
    expect(await read(pagesOf(most))).toBe(entries);
    await expect(read(pagesOf(most + 1))).rejects.toThrow("limit of 20000 entries, 2000 pages or 64 MiB");
  });
});

test("5 redirects are followed", async () => {
  const url = await serveCalls((response, { id, params }, request) => {
    const followed = Number(request.url.split("?")[1] ?? 0);
    if (followed < params.redirects) response.writeHead(307, { location: `/mcp?${followed + 1}` }).end();
    else response.end(JSON.stringify({ jsonrpc: "2.0", id, result: { followed } }));
  });
  const { call } = openUpstream({ url });

  expect(await call({ redirects: 5 })).toEqual({ followed: 5 });
  await expect(call({ redirects: 6 })).rejects.toThrow("limit of 5 redirects");
});

test("a connection may have 256 open questions", () => {
  const responses = [];
  const questions = new OpenQuestions((response) => responses.push(response));
  const listener = { answer: vi.fn(() => deferred().promise) };

  for (let id = 1; id <= 257; id++) questions.receive({ id, method: "elicitation/create" }, listener);

  expect(listener.answer).toHaveBeenCalledTimes(256);
  expect(responses).toMatchObject([{ id: 257, error: { message: expect.stringContaining("At most 256") } }]);
});

test("1,024 answers and notifications may be on their way to an HTTP server", () => {
  const outbox = new Outbox();
  const post = vi.fn(() => deferred().promise);

  for (let sent = 0; sent < 1025; sent++) void outbox.send(post);

  expect(post).toHaveBeenCalledTimes(1024);
});

describe("a server's log", () => {
  function openLog() {
    const path = scratch();
    return { stderr: new StderrLog("s", path(""), [], log, () => true), file: path("s.log") };
  }

  test("holds 1 MiB, and then replaces the older file", () => {
    const { stderr, file } = openLog();
    const mebibyteOf = (letter) => `${letter.repeat(1023)}\n`.repeat(1024);

    stderr.write(mebibyteOf("a").slice(0, -1024));
    stderr.write(mebibyteOf("a").slice(-1024));
    expect([statSync(file).size, existsSync(`${file}.1`)]).toEqual([MIB, false]);

    stderr.write(mebibyteOf("b").slice(1));
    stderr.write("c\n");
    expect(readFileSync(file, "utf8")).toBe("c\n");
    expect(readFileSync(`${file}.1`, "utf8") === mebibyteOf("b").slice(1)).toBe(true);
  });

  test.each([
    ["whole", (line) => [`${line}\n`]],
    ["before its end", (line) => [line, "\n"]],
    ["in halves", (line) => [line.slice(0, 20_000), `${line.slice(20_000)}\n`]],
  ])("takes a line of 32,768 characters that comes %s", (_how, piecesOf) => {
    const { stderr, file } = openLog();

    for (const line of ["x".repeat(32_768), "x".repeat(32_769), "next"]) {
      for (const piece of piecesOf(line)) stderr.write(piece);
    }

    expect(linesOf(file)).toEqual(["x".repeat(32_768), LINE_OMITTED, "next"]);
  });
});

describe("by default", () => {
  test.each([
    ["fresh", 16],
    ["shared", 256],
  ])("a %s stdio server runs %d calls at once, and 256 more may wait", (isolation, running) => {
    const { config } = parseServer("s", { command: "tool", isolation });
    const limit = new ConcurrencyLimit("s", () => ({
      running: config.maxConcurrency,
      waiting: config.maxQueue,
    }));
    const take = () => limit.acquire({ person: "ada" }, new AbortController().signal);

    expect(Array.from({ length: running }, take)).toEqual(Array(running).fill(undefined));
    expect(Array.from({ length: 256 }, take)).toEqual(Array(256).fill(expect.any(Promise)));
    expect(take).toThrow(`${running} calls can run (max_concurrency) and 256 are waiting (max_queue)`);
  });

  test("a server has 32 session connections, each kept until it has been unused for 600 s", async () => {
    const url = await serveCalls((response, { id }, { headers }) => {
      response.setHeader("connection", "close");
      response.end(JSON.stringify({ jsonrpc: "2.0", id, result: { session: headers["mcp-session-id"] } }));
    });
    const { call } = openUpstream({ url, isolation: "session" });
    fakeTimers();

    const first = await call({}, "caller 1");
    for (let caller = 2; caller <= 32; caller++) await call({}, `caller ${caller}`);
    vi.advanceTimersByTime(599_999);
    await expect(call({}, "caller 33")).rejects.toMatchObject({
      status: 429,
      message: expect.stringContaining("32 sessions (max_sessions)"),
    });
    expect(await call({}, "caller 1")).toEqual(first);

    vi.advanceTimersByTime(1);
    expect(await call({}, "caller 33")).not.toEqual(first);
    expect(await call({}, "caller 1")).toEqual(first);
  });

  test("a spare is kept until its server has been unused for 600 s", async () => {
    const url = await serveCalls((response, { id }) =>
      response.end(JSON.stringify({ jsonrpc: "2.0", id, result: {} })),
    );
    const { call } = openUpstream({ url, isolation: "fresh", spares: 1 }, { longLived: true });
    const connect = vi.spyOn(Connector.prototype, "connect");
    onTestFinished(() => connect.mockRestore());
    fakeTimers();
    await call();
    connect.mockClear();
    vi.advanceTimersByTime(50);
    const [{ value: spare }] = connect.mock.results;
    await spare.ready;

    vi.advanceTimersByTime(599_999 - 50);
    expect(spare.isOpen).toBe(true);
    vi.advanceTimersByTime(1);
    expect(spare.isOpen).toBe(false);
  });
});
