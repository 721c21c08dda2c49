// @module-tag cross-replica
import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { fixture, textOf, toolyard } from "./harness.ts";
import { guardedServer, member, OPEN, signInAs } from "./team-harness.ts";

const plain = fixture("plain");

test("an import says when it kept a server that differs, and replaces only those that are named", async () => {
  const { api } = await toolyard({ servers: {} });
  for (const name of ["same", "kept", "new"]) await api("POST", "/servers", { name, definition: plain });
  const changed = { ...plain, description: "Changed" };
  const text = JSON.stringify({ mcpServers: { same: plain, kept: changed, new: changed } });

  const { body } = await api("POST", "/servers/import", { text, replace: ["new"] });

  expect(body.servers).toMatchObject([
    { outcome: "kept", differs: false },
    { outcome: "kept", differs: true },
    { outcome: "replaced" },
  ]);
  const { servers } = (await api("GET", "/servers")).body;
  expect(servers.map(({ description }) => description)).toEqual([undefined, undefined, "Changed"]);
});

test("deleting a server ends and revokes everyone's grants for it", async () => {
  const { servers, issuer } = await guardedServer();
  const running = await toolyard({ settings: OPEN });
  const add = () => running.api("POST", "/servers", { name: "docs", definition: servers.docs });
  await add();
  const ada = await member(running, "ada");
  await signInAs("ada", ada);
  await signInAs("root", running);
  expect(textOf(await ada.call("docs__whoami"))).toBe("ada");

  expect((await running.api("DELETE", "/servers/docs")).status).toBe(204);
  await add();

  for (const person of [ada, running])
    await expect
      .poll(async () => (await person.api("GET", "/sign-ins")).body.signIns)
      .toMatchObject([{ state: "sign-in needed" }]);
  const live = await Promise.all(
    issuer.issued.map(({ refresh_token }) => issuer.provider.RefreshToken.find(refresh_token)),
  );
  expect(live).toEqual([undefined, undefined]);
});

test("a refused key shows the 401, and is named even where the server also offers a sign-in", async () => {
  const keyed = await listen((_request, response) => response.writeHead(401).end("Unknown key"));
  const { server } = await guardedServer();
  const headers = { "X-API-Key": "wrong-key" };
  const { api } = await toolyard({
    servers: {
      keyed: { url: keyed.url, headers },
      both: { url: server.url, headers },
      bare: { url: keyed.url },
    },
  });

  expect((await api("GET", "/servers")).body.servers).toMatchObject([
    { state: "down", error: expect.stringMatching(/401.*Unknown key/) },
    { state: "sign-in needed", error: expect.stringMatching(/401.*x-api-key header/) },
    { state: "sign-in needed" },
  ]);
});
