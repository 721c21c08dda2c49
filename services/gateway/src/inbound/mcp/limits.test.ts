import { expect, test, vi } from "vitest";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { CLIENT_TOKEN } from "../../../../../test/fixtures/gateway.mjs";
import { gatewayWith } from "../../../../../test/fixtures/limits.mjs";
import { openWire } from "../../../../../test/support/wire.mjs";

test.each([
  [1000, undefined],
  [1001, expect.any(String)],
])("a page holds 1,000 entries, of a list of %d", async (tools, nextCursor) => {
  const client = await (await gatewayWith({ tools })).wire("?discovery=eager");

  const page = await client.result("tools/list");

  expect([page.tools.length, page.nextCursor]).toEqual([1000, nextCursor]);
});

test("a legacy session lasts 3,600 s unused", async () => {
  const { wire } = await gatewayWith();
  stopDate();
  const client = await wire();
  // Each is opened and then left alone, since any use would start its time again.
  async function open() {
    const response = await client.post({ id: 1, method: "initialize", params: {} });
    // Without the rest of the header, a session cannot be made again.
    return { "mcp-session-id": response.headers.get("mcp-session-id").split(".")[0] };
  }
  const ping = async (headers) => (await client.post({ id: 1, method: "ping" }, { headers })).status;
  const [prompt, late] = [await open(), await open()];

  vi.advanceTimersByTime(3_599_999);
  expect(await ping(prompt)).toBe(200);
  vi.advanceTimersByTime(1);
  expect(await ping(late)).toBe(404);
});

test("an expired session works again for its own token, as the same client, unless it has just been ended", async () => {
  const { listen, api } = await gatewayWith({ tools: 30 });
  stopDate();
  const url = `${await listen()}/mcp`;
  const [own, ended] = await Promise.all(
    [0, 1].map(() => openWire("legacy", url, { token: CLIENT_TOKEN, name: "claude-code" })),
  );
  const session = own.headers["mcp-session-id"];
  const pingAs = async (token, id) =>
    (await (await openWire("legacy", url, { token, session: id })).post({ id: 1, method: "ping" })).status;

  vi.advanceTimersByTime(30 * 86_400_000);

  expect(await pingAs((await api("POST", "/tokens", {})).body.token, session)).toBe(404);
  expect(await pingAs(CLIENT_TOKEN, session.replace(/^./, "x"))).toBe(404);
  const lists = await Promise.all([own.tools(), own.tools(), own.tools()]);
  expect(lists.map(({ length }) => length)).toEqual([30, 30, 30]);
  await ended.end();
  expect(await pingAs(CLIENT_TOKEN, ended.headers["mcp-session-id"])).toBe(404);
});
