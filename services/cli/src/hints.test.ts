import { expect, onTestFinished, test, vi } from "vitest";
import { inProcessGateway } from "../../../test/fixtures/gateway.mjs";
import { listen } from "../../../test/fixtures/loopback.mjs";
import { list } from "./commands/mcp/list.ts";
import { set } from "./commands/team/profile.ts";

/** Gives what has been printed so far, on either stream. */
function capture(): () => string {
  let text = "";
  for (const stream of [process.stdout, process.stderr]) {
    const write = vi.spyOn(stream, "write").mockImplementation((chunk) => {
      text += chunk;
      return true;
    });
    onTestFinished(() => write.mockRestore());
  }
  return () => text;
}

test("a token with the admin scope alone saves a profile, and gets no warning about servers", async () => {
  const gateway = await inProcessGateway();
  const { token } = (await gateway.api("POST", "/tokens", { scopes: ["admin"] })).body;
  const url = await gateway.listen();
  const printed = capture();

  await set("staff", { url, token, allow: ["github"] });

  expect(printed()).toBe('Saved the profile "staff".\n');
});

test.each([
  ["profile set", (flags) => set("staff", flags), "Saved the profile"],
  ["mcp list", list, "No servers yet"],
])("%s succeeds when every request for a hint fails", async (_name, command, words) => {
  const replies = {
    "PUT /api/v1/profiles/staff": { name: "staff", allow: ["*"], deny: [], pins: [] },
    "GET /api/v1/servers": { servers: [] },
  };
  const { url } = await listen((request, response) => {
    const reply = replies[`${request.method} ${request.url}`];
    response.writeHead(reply ? 200 : 503, { "content-type": "application/json" });
    response.end(JSON.stringify(reply ?? {}));
  });
  const printed = capture();

  await command({ url, token: "any" });

  expect(printed()).toContain(words);
});
