// @module-tag cross-replica
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, test } from "vitest";
import {
  ADMIN_TOKEN,
  CLIENT_KINDS,
  client,
  home,
  isAlive,
  messagesOf,
  ONE_PROCESS,
  openWire,
  reference,
  textOf,
  toolyard,
} from "../e2e/harness.ts";
import { ERAS, SERVER_KINDS, sharedToolyardWithShowcase, toolyardWithShowcase } from "../e2e/pairings.ts";
import { scratch } from "../fixtures/scratch.mjs";

const capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };
const accept = (answer) => ({ action: "accept", content: { answer } });
const SAMPLED = { role: "assistant", model: "none", content: { type: "text", text: "Something" } };
const ROOTS = { roots: [{ uri: "file:///project" }] };
const ASK = { name: "show__ask", arguments: {} };

/** A real client that answers whatever it is asked. */
function answeringClient(kind, url, roots = ROOTS) {
  const elicit = ({ params }) => (params.mode === "url" ? { action: "decline" } : accept(params.message));
  if (kind === "SDK 1") {
    const prepare = (made) => made.setRequestHandler(ElicitRequestSchema, elicit);
    return client(kind, url, { capabilities: { elicitation: capabilities.elicitation }, prepare });
  }
  function prepare(made) {
    made.setRequestHandler("elicitation/create", elicit);
    made.setRequestHandler("sampling/createMessage", () => SAMPLED);
    made.setRequestHandler("roots/list", () => roots);
  }
  return client(kind, url, { capabilities, prepare });
}

async function answersTo(connected, kinds) {
  return JSON.parse(textOf(await connected.callTool({ name: "show__ask", arguments: { kinds } })));
}

/** The retry that answers an `input_required` result. */
function retryOf({ inputRequests, requestState }, answer) {
  return { ...ASK, requestState, inputResponses: { [Object.keys(inputRequests)[0]]: accept(answer) } };
}

describe.each(SERVER_KINDS)("a $era $transport server", (server) => {
  // The deadline is too far off to be what ends a call.
  const shared = sharedToolyardWithShowcase({ ...server, timeout: 600 });

  test("F6: is listed, called and answered by clients of both eras", async () => {
    const { mcp } = shared;
    for (const kind of CLIENT_KINDS) {
      const connected = await answeringClient(kind, mcp);

      expect((await connected.listTools()).tools.map(({ name }) => name)).toContain("show__ask");
      expect(await answersTo(connected, ["form", "url", "form"]), kind).toEqual([
        accept("Who is there?"),
        { action: "decline" },
        accept("Who is there?"),
      ]);
    }
  });

  test("is refused at once by a caller who cannot answer", async () => {
    const { mcp, call } = shared;
    for (const era of ERAS) {
      const { error } = await (await openWire(era, mcp)).request("tools/call", ASK);
      expect(error.message).toMatch(/cannot answer|capabilit/);
      if (era === "modern")
        expect(error).toMatchObject({ code: -32021, data: { requiredCapabilities: { elicitation: {} } } });
    }
    expect(await call("show__ask")).toMatchObject({ code: "server_error" });
  });

  test("is neither told of sampling and roots nor granted them, by default", async () => {
    const { mcp } = shared;
    for (const era of ERAS) {
      const wire = await openWire(era, mcp, { capabilities });

      expect(Object.keys(JSON.parse(textOf(await wire.call("show__seen"))).capabilities)).toEqual([
        "elicitation",
      ]);
      for (const kind of ["sampling", "roots"]) {
        const asked = [];
        const params = { name: "show__ask", arguments: { kinds: [kind] } };
        const { error } = await wire.request("tools/call", params, {
          onMessage: (message) => asked.push(message),
        });
        expect([-32601, -32021]).toContain(error.code);
        expect(asked).toEqual([]);
      }
    }
  });

  test("gets the caller's sampling and roots when its entry allows them", async () => {
    const { mcp } = await toolyardWithShowcase({ ...server, sampling: true, roots: true });
    for (const kind of ["SDK 2 legacy", "SDK 2 modern"]) {
      expect(await answersTo(await answeringClient(kind, mcp), ["sampling", "roots"])).toEqual([
        SAMPLED,
        ROOTS,
      ]);
    }
  });

  test("takes a modern caller's answer only from that caller, for that tool", async () => {
    const { mcp } = shared;
    const asked = await openWire("modern", mcp, { capabilities });
    const other = await openWire("modern", mcp, { capabilities, token: ADMIN_TOKEN });
    const round = await asked.result("tools/call", ASK);

    const wrongCaller = await other.request("tools/call", retryOf(round, "forged"));
    const wrongTool = await asked.request("tools/call", { ...retryOf(round, "astray"), name: "show__seen" });

    expect([wrongCaller.error.code, wrongTool.error.code]).toEqual([-32602, -32602]);
    expect(textOf(await asked.result("tools/call", retryOf(round, "mine")))).toContain("mine");
  });

  test("takes a legacy caller's answer only from that session", async () => {
    const { mcp } = shared;
    const asked = await openWire("legacy", mcp, { capabilities });
    const other = await openWire("legacy", mcp, { capabilities });
    async function onMessage({ id }) {
      expect((await other.post({ id, result: accept("forged") })).status).toBe(403);
      expect((await asked.post({ id, result: accept("mine") })).status).toBe(202);
    }

    expect(JSON.parse(textOf(await asked.call("show__ask", {}, { onMessage })))).toEqual([accept("mine")]);
  });
});

test("a parked call takes one answer, and its server runs it once", async () => {
  const { mcp } = await toolyardWithShowcase({ era: "legacy" });
  const logFile = scratch()("log");
  const wire = await openWire("modern", mcp, { capabilities });
  const round = await wire.call("show__ask", { logFile });

  const replies = await Promise.all(
    ["one", "two"].map((answer) => wire.request("tools/call", retryOf(round, answer))),
  );

  expect(replies.filter(({ result }) => result && !result.isError)).toHaveLength(1);
  expect(readFileSync(logFile, "utf8").trim().split("\n")).toHaveLength(1);
});

test("a parked call does not hold up the caller's next call on the same connection", async () => {
  const { mcp } = await toolyardWithShowcase({
    era: "legacy",
    isolation: "session",
    roots: true,
    timeout: 600,
  });
  const wire = await openWire("modern", mcp, { capabilities });
  const round = await wire.result("tools/call", ASK);

  expect(textOf(await wire.call("show__work"))).toBe("done");
  expect(textOf(await wire.result("tools/call", retryOf(round, "late")))).toContain("late");
});

test.each(ERAS)("a %s caller's unanswered question ends at the call's deadline", async (era) => {
  // A fresh process ends with its call, which is how this test sees the deadline pass.
  const { mcp } = await toolyardWithShowcase({ era: "legacy", isolation: "fresh", timeout: 5 });
  const logFile = scratch()("log");
  const wire = await openWire(era, mcp, { capabilities });
  const received = [];

  let result = await wire.call(
    "show__ask",
    { logFile },
    { onMessage: ({ method }) => received.push(method) },
  );
  await expect.poll(() => isAlive(Number(readFileSync(logFile, "utf8")))).toBe(false);
  if (era === "modern") result = await wire.result("tools/call", retryOf(result, "late"));

  expect(result).toMatchObject({ isError: true, _meta: { "toolyard/failure": "timeout" } });
  expect(received).toEqual(era === "modern" ? [] : ["elicitation/create", "notifications/cancelled"]);
});

test("a shared process's question reaches its only caller, and is refused when there are two", async () => {
  const { mcp } = await toolyardWithShowcase({ era: "legacy", isolation: "shared" }, ONE_PROCESS);
  expect(await answersTo(await answeringClient("SDK 1", mcp), ["form"])).toEqual([accept("Who is there?")]);
  const bystander = await openWire("legacy", mcp, { capabilities });
  const hanging = {
    name: "show__hang",
    arguments: { logFile: scratch()("log") },
    _meta: { progressToken: 1 },
  };
  const bystanderMessages = messagesOf(
    await bystander.post({ id: 1, method: "tools/call", params: hanging }),
  );
  await bystanderMessages.next();

  const { error } = await (await openWire("legacy", mcp, { capabilities })).request("tools/call", ASK);
  await bystander.post({ method: "notifications/cancelled", params: { requestId: 1 } });

  expect(error.message).toContain("cannot tell which call");
  expect((await bystanderMessages.next()).done).toBe(true);
});

test.each([false, true])(
  "the filesystem server takes a caller's roots only if allowed (roots: %s)",
  async (roots) => {
    const { dir } = home();
    const [served, wanted] = ["served", "wanted"].map((name) =>
      mkdirSync(join(dir, name), { recursive: true }),
    );
    const { url } = await toolyard({
      servers: { files: reference("filesystem", { args: [served], roots }) },
    });
    const connected = await answeringClient("SDK 2 legacy", `${url}/mcp`, {
      roots: [{ uri: pathToFileURL(wanted).href }],
    });

    const allowed = textOf(
      await connected.callTool({ name: "files__list_allowed_directories", arguments: {} }),
    );

    expect(allowed).toContain(roots ? wanted : served);
    expect(allowed).not.toContain(roots ? served : wanted);
  },
);
