import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CLIENT_KINDS, client, fixture, openWire, textOf, toolyard, until } from "../e2e/harness.ts";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { serveSdk1Http, serveSdk1Sse, serveSdk2Http } from "../fixtures/sdk-http.mjs";
import { startUpstreams } from "../fixtures/upstreams.mjs";

test("every kind of client lists and calls servers of every transport and era, in the file's order", async () => {
  const { servers, names } = await startUpstreams({ isolation: "shared" });
  const { url, server } = await toolyard({ servers });

  for (const name of names) {
    expect(await server(name), name).toMatchObject({ state: "ready", era: name.split("-")[0] });
  }
  for (const kind of CLIENT_KINDS) {
    const connected = await client(kind, `${url}/mcp`);
    expect((await connected.listTools()).tools.map(({ name }) => name)).toEqual(
      names.flatMap((name) => [`${name}__echo`, `${name}__connection`, `${name}__wait`]),
    );
    for (const name of names) {
      const args = { kind, name, text: "héllo\n😀" };
      expect(
        JSON.parse(textOf(await connected.callTool({ name: `${name}__echo`, arguments: args }))),
      ).toEqual(args);
    }
  }
});

test("an HTTP server gets its own headers on every request, and never the caller's token", async () => {
  const remote = {
    legacy: await serveSdk1Http(),
    sse: await serveSdk1Sse({ path: "/events" }),
    modern: await serveSdk2Http(),
  };
  const headers = { "X-Api-Key": `\${KEY}` };
  const { call } = await toolyard({
    env: { KEY: "sk-0123456789" },
    servers: {
      legacy: { url: remote.legacy.url, headers },
      sse: { url: remote.sse.url, type: "sse", headers },
      modern: { url: remote.modern.url, headers },
    },
  });

  for (const [name, { requests }] of Object.entries(remote)) {
    expect(textOf(await call(`${name}__echo`))).toBe("{}");
    for (const { headers } of requests) {
      expect([headers["x-api-key"], headers.authorization]).toEqual(["sk-0123456789", undefined]);
    }
  }
});

test.each(["fresh", "shared"])(
  "under %s, a cancellation reaches a server of any transport and era",
  async (isolation) => {
    const file = scratch();
    const { servers, names } = await startUpstreams({ isolation, spares: 0 });
    const { call } = await toolyard({ servers });
    const leaving = new AbortController();
    const calls = Promise.allSettled(
      names.map((name) => call(`${name}__wait`, { logFile: file(name) }, { signal: leaving.signal })),
    );
    await until(() => names.every((name) => linesOf(file(name)).length > 0));

    leaving.abort();

    await calls;
    for (const name of names)
      await expect.poll(() => linesOf(file(name)), { message: name }).toEqual(["started", "cancelled"]);
    for (const reply of await Promise.all(names.map((name) => call(`${name}__echo`))))
      expect(textOf(reply)).toBe("{}");
  },
);

test.each(["legacy", "modern"])(
  "A6: overlapping %s calls with one id and progress token each get their own answers",
  async (era) => {
    const file = scratch();
    const modes = ["fresh", "session", "shared"];
    const servers = Object.fromEntries(
      modes.map((isolation) => [isolation, fixture("plain", { isolation })]),
    );
    const { url } = await toolyard({ servers });
    const wire = await openWire(era, `${url}/mcp`);

    for (const mode of modes) {
      const received = [[], []];
      const params = { name: `${mode}__wait`, arguments: { gate: file(mode) }, _meta: { progressToken: 1 } };
      const slow = received.map((own) =>
        wire.request("tools/call", params, { id: 1, onMessage: ({ params }) => own.push(params) }),
      );
      await until(() => received.every((own) => own.length > 0));
      const ids = [1, 1, "1", 1];
      const quick = await Promise.all(
        ids.map((id, turn) =>
          wire.request("tools/call", { name: `${mode}__echo`, arguments: { turn } }, { id }),
        ),
      );
      writeFileSync(file(mode), "");

      expect(quick.map(({ id, result }) => [id, textOf(result)])).toEqual(
        ids.map((id, turn) => [id, `{"turn":${turn}}`]),
      );
      for (const { id, result } of await Promise.all(slow)) expect([id, textOf(result)]).toEqual([1, "done"]);
      expect(received).toEqual(received.map(() => [{ progressToken: 1, progress: 1, total: 2 }]));
    }
  },
);

test("A6: cancelling an id in one session leaves the same id in another running", async () => {
  const file = scratch();
  const { url } = await toolyard({
    servers: { s: { url: (await serveSdk1Http()).url, isolation: "shared" } },
  });
  const [a, b] = [await openWire("legacy", `${url}/mcp`), await openWire("legacy", `${url}/mcp`)];
  const wait = (wire, logFile) =>
    wire.request("tools/call", { name: "s__wait", arguments: { logFile, gate: file("gate") } }, { id: 1 });
  const calls = [wait(a, file("a")), wait(b, file("b"))];
  await until(() => linesOf(file("a")).length > 0 && linesOf(file("b")).length > 0);

  await a.post({ method: "notifications/cancelled", params: { requestId: 1 } });
  await expect.poll(() => linesOf(file("a"))).toContain("cancelled");
  writeFileSync(file("gate"), "");

  const [, kept] = await Promise.all(calls);
  expect(textOf(kept.result)).toBe("done");
  expect(linesOf(file("b"))).toEqual(["started"]);
});
