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

test("a token with the admin scope alone saves a profile, and is told of a pattern that matches nothing", async () => {
  const gateway = await inProcessGateway();
  const { token } = (await gateway.api("POST", "/tokens", { scopes: ["admin"] })).body;
  const url = await gateway.listen();
  const printed = capture();

  await set("staff", { url, token, allow: ["github"] });

  expect(printed()).toBe(
    'warning: "github" in allow matches no server, tool or prompt at present.\nSaved the profile "staff".\n',
  );
});

test.each([
  ["profile set", (flags) => set("default", flags), "Saved the profile"],
  ["mcp list", list, "No servers yet"],
])("%s succeeds when every request for a hint fails", async (_name, command, words) => {
  const profile = { name: "default", allow: ["*"], deny: [], pins: [], version: "1", unmatched: [] };
  const replies = {
    "GET /api/v1/profiles/default": profile,
    "PUT /api/v1/profiles/default": profile,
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
