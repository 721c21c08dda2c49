import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { Failure, isObject, RpcError, stringifyJson } from "@toolyard/base";
import { parseServer } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../../test/fixtures/loopback.mjs";
import { upstreamOptions } from "../../../test/fixtures/upstream-options.mjs";
import { cut, cuts, damaged, FUZZING, fuzz, mutatedJson } from "../../../test/support/fuzzing.ts";
import { fixture } from "../../../test/support/servers.mjs";
import { fingerprint, Upstreams } from "./index.ts";

/** The server puts the request's id in its place. */
const ID = "the-id";
const result = (result: object) => ({ jsonrpc: "2.0", id: ID, result });
const capabilities = { tools: {}, prompts: {}, logging: {} };
const ANSWER = { content: [{ type: "text", text: "é😀\u2028" }] };
const RESULTS: Record<string, object> = {
  initialize: { protocolVersion: "2025-11-25", capabilities, instructions: "Use it." },
  "server/discover": { supportedVersions: ["2026-07-28"], capabilities },
  "tools/list": { tools: [{ name: "a", inputSchema: { type: "object" } }], nextCursor: "" },
  "prompts/list": { prompts: [] },
  "tools/call": ANSWER,
};
const question = { method: "elicitation/create", params: { mode: "form", message: "Sure?" } };
const MESSAGES = [
  result(ANSWER),
  { ...result(ANSWER), error: null },
  result({ resultType: "input_required", inputRequests: { a: question }, requestState: "s" }),
  { jsonrpc: "2.0", id: ID, error: { code: -32602, message: "No.", data: {} } },
  { jsonrpc: "2.0", id: "q", ...question },
  { jsonrpc: "2.0", method: "notifications/progress", params: { progressToken: ID, progress: 1 } },
  { jsonrpc: "2.0", method: "notifications/message", params: { level: "error", data: "d" } },
  { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: "q" } },
];

const caller: CallerChannel = {
  signal: new AbortController().signal,
  notify: (notification) => void JSON.parse(stringifyJson(notification)),
  ask: async ({ inputRequests }) =>
    Object.fromEntries(Object.keys(inputRequests).map((key) => [key, { action: "decline" }])),
};

function open() {
  const upstreams = new Upstreams(upstreamOptions());
  onTestFinished(() => upstreams.close());
  function call(server: ReturnType<typeof parseServer>["config"], args: object = {}) {
    const params = { name: "a", arguments: args, _meta: { progressToken: "p" } };
    const usage = { affinity: "a", capabilities: { elicitation: {} }, logLevel: "default", retries: false };
    return upstreams.call({ server, method: "tools/call", params, ...usage }, caller);
  }
  return { upstreams, call };
}

/** What a caller is given must be fit to relay. */
async function outcomeOf(work: Promise<unknown>): Promise<string> {
  try {
    expect(JSON.parse(stringifyJson(await work))).toSatisfy(isObject);
    return "answered";
  } catch (error) {
    if (error instanceof Failure) return "failed";
    if (!(error instanceof RpcError)) throw error;
    expect(JSON.parse(stringifyJson(error.error)).code).toBeTypeOf("number");
    return "refused";
  }
}

test("whatever a stdio server prints, its call ends and the next is answered", FUZZING, async () => {
  const { call } = open();
  const { config } = parseServer("s", fixture("parrot", { args: [ID], isolation: "shared" }));
  const says = (text: string, places: number[]) => call(config, { text, places });
  const answer = `${JSON.stringify(result(ANSWER))}\n`;
  const inputs = fc.tuple(fc.array(mutatedJson(MESSAGES), { maxLength: 3 }), cuts);
  await fuzz(inputs, { runs: 100, outcomes: ["answered", "refused", "failed"] }, async ([lines, places]) => {
    const outcome = await outcomeOf(says([...lines, answer].join("\n"), places));
    expect(await says(answer, places)).toEqual(ANSWER);
    return outcome;
  });
});

test("whatever an HTTP server replies to any one request, discovery and a call end", FUZZING, async () => {
  const events = (messages: unknown[]) =>
    fc
      .array(mutatedJson(messages), { minLength: 1, maxLength: 3 })
      .map((texts) => texts.map((text) => `id: 1\nevent: message\ndata: ${text}\n\n`).join(""));
  const replies = Object.entries(RESULTS).map(([method, sample]) => {
    const messages = method === "tools/call" ? MESSAGES : [result(sample), MESSAGES[3]];
    const bodies = fc.oneof(
      fc.tuple(fc.constant("application/json"), mutatedJson(messages)),
      fc.tuple(fc.constant("text/event-stream"), events(messages)),
      fc.tuple(
        fc.constant("text/event-stream"),
        damaged(events(messages), ["data:", "retry: 1", "\r\n", ":"]),
      ),
    );
    const era = fc.constantFrom("legacy", "modern");
    const status = fc.constantFrom(200, 200, 200, 200, 200, 202, 400, 401, 404, 500);
    return fc.record({ method: fc.constant(method), era, status, bodies, places: cuts });
  });
  const inputs = fc.oneof(...replies, ...replies.slice(-1), ...replies.slice(-1));

  let [era, odd]: [string, (typeof inputs extends fc.Arbitrary<infer Reply> ? Reply : never)?] = ["legacy"];
  const { url } = await listen(async (request: IncomingMessage, response: ServerResponse) => {
    const { id, method } = (await json(request)) as { id?: number; method?: string };
    if (id === undefined || method === undefined) return response.writeHead(202).end();
    const withId = (text: string) => Buffer.from(text.replaceAll(`"${ID}"`, String(id)));
    if (method === odd?.method) {
      const { status, bodies, places } = odd;
      odd = undefined;
      response.writeHead(status, { "content-type": bodies[0] });
      for (const piece of cut(withId(bodies[1]), places)) response.write(piece);
      return response.end();
    }
    const isUnknown = method === "server/discover" && era === "legacy";
    return response.end(withId(JSON.stringify(result(isUnknown ? {} : (RESULTS[method] ?? {})))));
  });

  const { upstreams, call } = open();
  let count = 0;
  await fuzz(inputs, { runs: 60, outcomes: ["answered", "refused", "failed"] }, async (reply) => {
    [era, odd] = [reply.era, reply];
    const { config } = parseServer(`s${count++}`, { url, isolation: "shared" });
    const discovery = await outcomeOf(upstreams.discover(config, caller.signal));
    const outcome = discovery === "answered" ? await outcomeOf(call(config)) : discovery;
    upstreams.retire(fingerprint(config));
    return outcome;
  });
});

test.each([400, 500])("an HTTP %d whose error is not JSON-RPC fails the call at once", async (status) => {
  const { url } = await listen(async (request: IncomingMessage, response: ServerResponse) => {
    const { id, method } = (await json(request)) as { id?: number; method: string };
    if (method !== "tools/call") return response.end(JSON.stringify({ ...result(RESULTS[method]), id }));
    return response.writeHead(status).end(JSON.stringify({ id, error: { code: 1, message: "no" } }));
  });
  await expect(open().call(parseServer("s", { url }).config)).rejects.toThrow(`HTTP ${status}`);
});
