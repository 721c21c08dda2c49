import { expect, onTestFinished, test, vi } from "vitest";
import { CLIENT_TOKEN, inProcessGateway } from "../../../../test/fixtures/gateway.mjs";

test("HEAD is answered once, also by a route that writes its own response", async () => {
  const origin = await (await inProcessGateway()).listen();
  const printed = vi.spyOn(console, "error");
  onTestFinished(() => printed.mockRestore());
  const request = { method: "HEAD", headers: { authorization: `Bearer ${CLIENT_TOKEN}` } };

  expect((await fetch(`${origin}/mcp`, request)).status).toBe(405);
  expect((await fetch(`${origin}/healthz`, request)).status).toBe(200);
  expect(printed).not.toHaveBeenCalled();
});
