import { expect, test, vi } from "vitest";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { gatewayWith } from "../../../../../test/fixtures/limits.mjs";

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
    return { "mcp-session-id": response.headers.get("mcp-session-id") };
  }
  const ping = async (headers) => (await client.post({ id: 1, method: "ping" }, { headers })).status;
  const [prompt, late] = [await open(), await open()];

  vi.advanceTimersByTime(3_599_999);
  expect(await ping(prompt)).toBe(200);
  vi.advanceTimersByTime(1);
  expect(await ping(late)).toBe(404);
});
