import { mkdtempSync, rmSync } from "node:fs";
import { type IncomingMessage, request, validateHeaderValue } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Failure, type JsonObject, objectOf, parseJson, stringifyJson } from "@toolyard/base";
import { createMessageBus, openLocalStore, StorageQuota } from "@toolyard/store";
import { createLogger } from "@toolyard/telemetry";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { cut, cuts, damaged, FUZZING, fuzz, mutatedJson, oddText } from "../../../test/support/fuzzing.ts";
import { listenOnLoopback } from "../../../test/support/loopback.mjs";
import { McpEndpoint } from "./endpoint/endpoint.ts";
import { requestStateCodec } from "./endpoint/modern/request-state.ts";
import {
  checkParamHeaders,
  isMessage,
  type McpService,
  Meta,
  MODERN_VERSION,
  paramHeaders,
  standardHeaders,
} from "./index.ts";
import { checkStandardHeaders } from "./mirrored-headers.ts";

const SCHEMA = {
  properties: { a: { "x-mcp-header": "A" }, b: { properties: { c: { "x-mcp-header": "C" } } } },
};

/** Answers with what it is sent, or with what the client says when `ask` asks for it. */
const service: McpService = {
  owner: "owner",
  affinity: "owner",
  requestId: "request",
  describe: async () => ({ capabilities: {} }),
  async handle(_method, params, caller) {
    if (caller.paramHeaders) checkParamHeaders(SCHEMA, params.arguments, caller.paramHeaders);
    caller.notify({ method: "notifications/progress", params: { progress: 1 } });
    if (params.name !== "ask") return { structuredContent: params.arguments };
    return caller.ask({ inputRequests: { roots: { method: "roots/list" } } }, caller.signal);
  },
  watchLists: () => () => {},
  subscribe: async () => {},
};

const faults: unknown[] = [];
const onError = (fault: unknown): void => void faults.push(fault);
const folder = mkdtempSync(join(tmpdir(), "toolyard-protocol-"));
const { store, sealer } = openLocalStore(folder, undefined, onError);
const endpoint = await McpEndpoint.open({
  identity: { name: "test", version: "1" },
  store,
  quota: new StorageQuota(store),
  sealer,
  bus: createMessageBus(store, sealer, { payloadPrefix: "parcel:", onError }),
  log: Object.assign(createLogger("silent", false), { error: onError }),
  sessionIdleMs: 3_600_000,
  onSessionEnd() {},
});
const server = await listenOnLoopback((incoming, outgoing) => endpoint.serve(incoming, outgoing, service));
afterAll(async () => {
  await server.close();
  endpoint.close();
  await store.close();
  rmSync(folder, { recursive: true });
});

function post(
  body: string,
  headers: Record<string, string>,
  places: number[] = [],
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const accept = "application/json, text/event-stream";
    const sending = request(server.url, { method: "POST", headers: { accept, ...headers } }, resolve);
    for (const piece of cut(Buffer.from(body), places)) sending.write(piece);
    sending.on("error", reject).end();
  });
}

/** Checks that each is JSON-RPC, and that nothing went wrong unexpectedly on the way. */
async function* messagesOf(reply: IncomingMessage): AsyncGenerator<JsonObject> {
  expect(reply.statusCode).toBeLessThan(500);
  let rest = "";
  for await (const chunk of reply.setEncoding("utf8")) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: ")) yield* checked(line.slice("data: ".length));
  }
  if (rest !== "") yield* checked(rest);
  expect(faults.splice(0)).toEqual([]);
}

function checked(text: string): JsonObject[] {
  const messages = [JSON.parse(text)].flat();
  expect(messages.filter((message) => !isMessage(message))).toEqual([]);
  return messages;
}

async function outcomeOf(reply: IncomingMessage): Promise<string> {
  let outcome = "accepted";
  for await (const { method, error } of messagesOf(reply)) {
    // This stream never ends.
    if (method === "notifications/subscriptions/acknowledged") return "listening";
    if (method === undefined) outcome = error ? "refused" : "answered";
  }
  return outcome;
}

const message = (method: string, params: object, id: unknown = 1) => ({ jsonrpc: "2.0", id, method, params });
const CALL = { name: "echo", arguments: { a: "x", b: { c: 2 } } };
const INITIALIZE = message("initialize", { protocolVersion: "2025-11-25", capabilities: { roots: {} } });
const ANSWERS = [
  { jsonrpc: "2.0", id: "asked", result: { roots: [{ uri: "file:///a" }] } },
  { jsonrpc: "2.0", id: "asked", error: { code: -1, message: "No.", data: {} } },
];

async function openSession(): Promise<Record<string, string>> {
  const reply = await post(JSON.stringify(INITIALIZE), {});
  return { "mcp-session-id": String(reply.resume().headers["mcp-session-id"]) };
}

test("any message of a legacy client is answered in JSON-RPC, or accepted", FUZZING, async () => {
  const cancellation = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 7 } };
  const bodies = mutatedJson([
    INITIALIZE,
    message("tools/call", { ...CALL, _meta: { progressToken: "p" } }, "a"),
    message("logging/setLevel", { level: "info" }),
    message("resources/subscribe", { uri: "file:///a" }),
    message("resources/unsubscribe", { uri: "file:///a" }),
    [message("ping", {}), message("tools/list", { cursor: "c" }, 2), cancellation],
    cancellation,
    ...ANSWERS,
  ]);
  const inputs = fc.tuple(bodies, fc.constantFrom(await openSession(), {}), cuts);
  await fuzz(inputs, { runs: 150, outcomes: ["answered", "refused", "accepted"] }, async (input) =>
    outcomeOf(await post(...input)),
  );
});

test("whatever a legacy client answers a question with, its call ends in JSON-RPC", FUZZING, async () => {
  const session = await openSession();
  await fuzz(mutatedJson(ANSWERS), { runs: 40, outcomes: ["answered", "refused"] }, async (answer) => {
    let outcome = "";
    const reply = await post(JSON.stringify(message("tools/call", { name: "ask" })), session);
    for await (const { id, method, error } of messagesOf(reply)) {
      outcome = error ? "refused" : "answered";
      if (method !== "roots/list") continue;
      // The second counts only if the first was no answer.
      for (const text of [answer, JSON.stringify(ANSWERS[0])])
        await outcomeOf(await post(text.replace('"asked"', JSON.stringify(id)), session));
    }
    return outcome;
  });
});

test("any request of a modern client, with any headers, is answered in JSON-RPC", FUZZING, async () => {
  const _meta = {
    [Meta.version]: MODERN_VERSION,
    [Meta.capabilities]: { roots: {}, elicitation: { form: {} } },
    [Meta.logLevel]: "info",
    progressToken: 1,
  };
  const call = message("tools/call", { ...CALL, _meta });
  const retry = (state: { server: string } | { parked: string; turn: number }) => ({
    ...call.params,
    requestState: requestStateCodec(sealer, service.owner, call).seal(state),
    inputResponses: { roots: { roots: [] } },
  });
  const notifications = { toolsListChanged: true, resourceSubscriptions: ["file:///a"] };
  const samples = [
    call,
    message("tools/call", retry({ server: "state" })),
    message("tools/call", retry({ parked: "nowhere", turn: 1 })),
    message("server/discover", { _meta }),
    message("subscriptions/listen", { notifications, _meta }),
  ];
  const names = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-a", "mcp-session-id", "accept"];
  const value = oddText(["=?base64?", "?=", "ZWNobw==", "2025-11-25", ","]).map((text) =>
    text.replace(/[^\t\x20-\x7e\x80-\xff]/g, "").slice(0, 4000),
  );
  const inputs = fc.oneof(
    ...samples.map((sample) =>
      fc.record({
        body: mutatedJson([sample]),
        own: fc.constant({
          ...standardHeaders(sample),
          ...paramHeaders(SCHEMA, objectOf(sample.params).arguments),
        }),
        odd: fc.dictionary(fc.constantFrom(...names), value, { maxKeys: 1 }),
      }),
    ),
  );
  await fuzz(
    inputs,
    { runs: 150, outcomes: ["answered", "refused", "listening"] },
    async ({ body, own, odd }) =>
      outcomeOf(await post(body, { "mcp-protocol-version": MODERN_VERSION, ...own, ...odd })),
  );
});

test(
  "the headers that mirror any name or argument can be sent, and are found to agree",
  FUZZING,
  async () => {
    const text = oddText(["=?base64?", "?=", "YQ=="]).filter((one) => one.isWellFormed());
    const inputs = fc.tuple(
      text,
      fc.oneof(text, fc.boolean(), fc.maxSafeInteger(), fc.double({ noNaN: true, noDefaultInfinity: true })),
    );
    await fuzz(inputs, { runs: 300, outcomes: ["string", "number"] }, ([name, a]) => {
      const call = { method: "tools/call", params: { name } };
      const headers = {
        ...standardHeaders(call),
        ...paramHeaders(SCHEMA, { a }),
        "mcp-protocol-version": "v",
      };
      for (const header of Object.entries(headers)) validateHeaderValue(...header);
      checkStandardHeaders(call, headers);
      checkParamHeaders(SCHEMA, { a }, headers);
      expect(() => checkParamHeaders(SCHEMA, { a: `${a}x` }, headers)).toThrow("does not match");
      return typeof a;
    });
  },
);

test("a damaged request state is refused, or is still the same state", FUZZING, async () => {
  const stateCodec = requestStateCodec(sealer, "owner", message("tools/call", CALL));
  const sealed = damaged(fc.constant(stateCodec.seal({ server: "state" })), ["v1.", "=", "A"]);
  await fuzz(sealed, { runs: 300, outcomes: ["refused"] }, (text) => {
    try {
      expect(stateCodec.open(text)).toEqual({ server: "state" });
      return "same";
    } catch (error) {
      if (error instanceof Failure) return "refused";
      throw error;
    }
  });
});

test("what is JSON is relayed as the same value, and nothing else is taken", FUZZING, async () => {
  const texts = mutatedJson(
    [{ a: [1, "x", { b: null }], c: "y" }],
    ["12345678901234567890", "\\uF8FF", "\\uDEAD"],
  );
  await fuzz(texts, { runs: 500, outcomes: ["relayed", "refused"] }, (text) => {
    let value: unknown;
    try {
      value = parseJson(text);
    } catch (error) {
      if (!(error instanceof Failure)) expect(() => JSON.parse(text)).toThrow(SyntaxError);
      return "refused";
    }
    expect(isDeepStrictEqual(JSON.parse(stringifyJson(value)), JSON.parse(text))).toBe(true);
    return "relayed";
  });
});
