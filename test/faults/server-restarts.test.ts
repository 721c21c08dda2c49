import { expect, test } from "vitest";
import { textOf, toolyard } from "../e2e/harness.ts";
import { sendJson, serveRawHttp } from "../fixtures/raw-http.mjs";
import { serveSdk1Http, serveSdk1Sse, serveSdk2Http } from "../fixtures/sdk-http.mjs";

const noSession = { code: -32000, message: "Bad Request: No valid session ID provided" };

test.each([
  ["404", (response) => response.writeHead(404).end()],
  ["400 in plain text", (response) => response.writeHead(400).end("Bad Request")],
  ["400 with no id", (response) => sendJson(response, { id: null, error: noSession }, 400)],
  ["400 with the call's id", (response, id) => sendJson(response, { id, error: noSession }, 400)],
])(
  "A2: when an old session gets %s, all waiters share one handshake and each call runs once",
  async (_, refuse) => {
    const remote = await serveRawHttp({ refuse });
    const { call, gateways } = await toolyard({ servers: { s: { url: remote.url, isolation: "shared" } } });
    const handshakes = remote.accepted("initialize").length;
    const turns = [...Array(20).keys()];

    remote.sessions.clear();
    const results = await Promise.all(turns.map((turn) => call("s__echo", { turn })));

    expect(results.map(textOf)).toEqual(turns.map((turn) => `{"turn":${turn}}`));
    expect(remote.accepted("tools/call")).toHaveLength(20);
    expect(remote.accepted("initialize")).toHaveLength(handshakes + gateways.length);
  },
);

test("A2: calls go on under fresh and session, though the spares' sessions are forgotten too", async () => {
  const remote = await serveRawHttp();
  const { url } = remote;
  const { call } = await toolyard({
    servers: { fresh: { url, spares: 3 }, session: { url, isolation: "session" } },
  });
  for (const name of ["fresh", "session"]) await call(`${name}__echo`);
  await expect.poll(() => remote.sessions.size).toBe(4);

  remote.sessions.clear();

  for (const name of ["fresh", "session"]) expect(textOf(await call(`${name}__echo`))).toBe("{}");
  expect(remote.accepted("tools/call")).toHaveLength(4);
});

test("A2: a call that may have run is never sent again", async () => {
  const outcomes = {
    reset: ({ response }) => response.destroy(),
    cut: ({ response }) => response.writeHead(200, { "content-type": "text/event-stream" }).end(": bye\n\n"),
    proxy: ({ response }) => response.writeHead(502).end(),
    invalid: ({ response, id }) =>
      sendJson(response, { id, error: { code: -32602, message: "No such row" } }, 400),
  };
  const remote = await serveRawHttp({
    methods: { "tools/call": (params, request) => void outcomes[params.arguments.outcome](request) },
  });
  const { call } = await toolyard({ servers: { s: { url: remote.url, isolation: "shared" } } });

  const codes = [];
  for (const outcome of Object.keys(outcomes)) codes.push((await call("s__echo", { outcome })).code);

  expect(codes).toEqual(["outcome_unknown", "outcome_unknown", "outcome_unknown", "server_error"]);
  expect(remote.accepted("tools/call").map(({ params }) => params.arguments.outcome)).toEqual(
    Object.keys(outcomes),
  );
});

test("A2: a server that forgets every session at once is given up on", async () => {
  const remote = await serveRawHttp({
    methods: {
      "tools/call"(_params, { response }) {
        remote.sessions.clear();
        response.writeHead(404).end();
      },
    },
  });
  const { call } = await toolyard({ servers: { s: { url: remote.url, isolation: "shared" } } });

  expect(await call("s__echo")).toMatchObject({
    code: "unavailable",
    detail: expect.stringContaining("session"),
  });
  expect(remote.accepted("tools/call")).toHaveLength(2);
});

test.each([
  ["Streamable HTTP", serveSdk1Http],
  ["SSE", serveSdk1Sse],
  ["modern HTTP", serveSdk2Http],
])("A2: a real %s server that restarts is called again with no help", async (_, serve) => {
  const remote = await serve();
  const { url } = remote;
  const modes = ["fresh", "session", "shared"];
  const { call } = await toolyard({
    servers: Object.fromEntries(modes.map((isolation) => [isolation, { url, isolation }])),
  });
  for (const mode of modes) expect(textOf(await call(`${mode}__echo`))).toBe("{}");

  await remote.close();
  await expect.poll(() => call("shared__echo")).toMatchObject({ code: "unavailable" });
  await serve({ port: remote.port });

  for (const mode of modes) expect(textOf(await call(`${mode}__echo`)), mode).toBe("{}");
});
