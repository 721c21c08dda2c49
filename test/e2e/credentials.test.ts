// @module-tag cross-replica
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { scratch } from "../fixtures/scratch.mjs";
import { sdk2Http } from "../fixtures/sdk-handlers.mjs";
import { createSdk2Server } from "../fixtures/sdk-servers.mjs";
import { startConversation, stateful } from "./conversation-harness.ts";
import { ONE_PROCESS, reference, textOf, toolyard, until } from "./harness.ts";
import { member, OPEN } from "./team-harness.ts";

const KEY = "t3am/k3y+0f=th3&t3am";
const MASK = "********";

test("get-env shows a member their own secret and ordinary values, and the team's key only to an admin", async () => {
  const ordinary = {
    DEBUG: "true",
    AWS_REGION: "eu-west-1",
    DATA_PATH: "/srv/data/v2",
    AUTH_URL: "https://id.example.com",
  };
  const env = {
    ...ordinary,
    API_KEY: "${TEAM_KEY}",
    DATABASE_URL: "postgres://app:hunter2hunter2@db/app",
    OWN_TOKEN: "${user:OWN:-}",
  };
  const running = await toolyard({
    servers: { all: reference("everything", { env }) },
    settings: OPEN,
    env: { TEAM_KEY: KEY },
  });
  const [ada, otherAdmin] = [
    await member(running, "ada", { scopes: ["call", "approve"] }),
    await member(running, "boss", { role: "admin" }),
  ];
  expect((await ada.api("PUT", "/secrets/OWN", { value: "adas-0wn-t0k3n-12345" })).status).toBeLessThan(300);
  const seenBy = async (who) => JSON.parse(textOf(await who.call("all__get-env")));

  expect(await seenBy(ada)).toMatchObject({
    ...ordinary,
    API_KEY: MASK,
    DATABASE_URL: `postgres://app:${MASK}@db/app`,
    OWN_TOKEN: "adas-0wn-t0k3n-12345",
  });
  for (const admin of [running, otherAdmin]) expect((await seenBy(admin)).API_KEY).toBe(KEY);
  const job = (await ada.api("POST", "/jobs", { tool: "all__get-env" })).body;
  const result = await until(async () => (await ada.api("GET", `/jobs/${job.id}`)).body.result);
  expect(JSON.parse(textOf(result)).API_KEY).toBe(MASK);
});

test.each(["auto", "shared"])("under %s the key is masked in every kind of message", async (isolation) => {
  const running = await toolyard({ servers: { s: stateful({ isolation, env: { KEY } }) }, settings: OPEN });
  const { wire } = await startConversation(running, await member(running, "ada"));
  const received = [];

  const params = { name: "s__leak", _meta: { progressToken: 1 } };
  const { content, structuredContent } = await wire.result("tools/call", params, {
    onMessage: (one) => received.push(one.params),
  });
  expect(received).toEqual([
    { level: "error", data: { key: MASK } },
    { progressToken: 1, progress: 1, message: MASK },
  ]);
  expect(Buffer.from(content[0].resource.blob, "base64").toString("latin1")).toBe(`\xff KEY=${MASK}`);
  expect(structuredContent).toEqual({ [MASK]: [MASK] });
  const { error } = await wire.request("tools/call", { name: "s__leak", arguments: { as: "error" } });
  expect(error.message).toBe(`Refused the key ${MASK}`);
});

test("a remote server's error that quotes its header is masked", async () => {
  const { handle } = sdk2Http(createSdk2Server);
  const remote = await listen(async (request, response) => {
    if (request.headers["mcp-method"] !== "tools/call") return handle(request, response);
    const { id } = await new Response(request).json();
    const error = { code: -32000, message: "Bad", data: { headers: request.headers } };
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, error }));
  });
  const servers = { s: { url: remote.url, headers: { Authorization: `Bearer ${KEY}` } } };
  const running = await toolyard({ servers, settings: OPEN });
  const { wire } = await startConversation(running, await member(running, "ada"));

  const { error } = await wire.request("tools/call", { name: "s__echo" });
  expect(error.data.headers.authorization).toBe(`Bearer ${MASK}`);
});

test("each person has a folder of their own for a server, which lasts until they are removed", async () => {
  const s = stateful({ env: { FOLDER: "${TOOLYARD_USER_DIR}" } });
  const servers = { s, other: s, shared: { ...s, isolation: "shared" } };
  const running = await toolyard({ servers, settings: OPEN });
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];

  for (const server of ["s", "shared"]) {
    await ada.call(`${server}__note`, { value: "private" });
    expect(textOf(await ada.call(`${server}__notes`))).toBe("private");
    expect(textOf(await bob.call(`${server}__notes`))).toBe("");
  }
  expect(await (await startConversation(running, ada)).say("notes")).toBe("private");
  expect(textOf(await ada.call("other__notes"))).toBe("");

  const [adas, bobs] = await Promise.all(
    [ada, bob].map(async (one) => textOf(await one.call("shared__note", { value: "!" }))),
  );
  mkdirSync(join(adas, "read-only"));
  symlinkSync(bobs, join(adas, "read-only/link"));
  writeFileSync(Buffer.from(join(adas, "not-\xff-text"), "latin1"), "");
  chmodSync(join(adas, "read-only"), 0o500);
  expect((await running.api("POST", "/users/bob/disable")).status).toBeLessThan(300);
  expect((await running.api("DELETE", "/users/ada")).status).toBe(204);
  await until(() => !existsSync(dirname(adas)), "the removed person's folders to go");
  expect(readFileSync(join(bobs, "notes"), "utf8")).toBe("!");

  if (!running.workers) return;
  await Promise.all([...running.workers].map((worker) => running.remove(worker)));
  await running.api("DELETE", "/users/bob");
  expect(existsSync(bobs)).toBe(true);
  await running.addWorker();
  await until(() => !existsSync(dirname(bobs)), "a worker that was away to delete the folders");
});

test("a shared server's log line about one person's finished call does not reach the next caller", async () => {
  const file = scratch();
  const running = await toolyard({
    servers: { s: stateful({ isolation: "shared" }) },
    settings: OPEN,
    ...ONE_PROCESS,
  });
  const ada = await startConversation(running, await member(running, "ada"));
  const bob = await startConversation(running, await member(running, "bob"));
  const received = [];

  await ada.say("logLater", { value: "ada's query", gate: file("started"), logged: file("logged") });
  const args = { started: file("started"), gate: file("gate") };
  const waiting = bob.wire.call("s__wait", args, { onMessage: (message) => received.push(message) });
  await until(() => existsSync(file("logged")));
  writeFileSync(file("gate"), "");
  expect(textOf(await waiting)).toBe("done");
  expect(received).toEqual([]);
});
