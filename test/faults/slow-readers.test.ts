import { once } from "node:events";
import { request } from "node:http";
import { finished } from "node:stream/promises";
import { expect, test } from "vitest";
import { fixture, isAlive, openWire, textOf, toolyard } from "../e2e/harness.ts";

test("a client that stops reading is dropped, its call is ended, and others are served", async () => {
  const { url, call } = await toolyard({
    servers: { flood: fixture("flood", { isolation: "fresh", timeout: 600 }) },
  });
  const { headers } = await openWire("legacy", `${url}/mcp`);
  const params = { name: "flood__pour", _meta: { progressToken: 1 } };
  const sent = request(`${url}/mcp`, { method: "POST", headers });
  sent.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }));
  const [response] = await once(sent, "response");
  await once(response, "readable");
  const pid = Number(/"total":(\d+)/.exec(response.read())[1]);

  await expect.poll(() => isAlive(pid)).toBe(false);

  await expect(finished(response.resume())).rejects.toThrow();
  expect(textOf(await call("flood__drip"))).toBe("drip");
});
