import { expect, test } from "vitest";
import { createBothEras } from "../fixtures/both-eras.mjs";
import { listen } from "../fixtures/loopback.mjs";
import { sdk2Http } from "../fixtures/sdk-handlers.mjs";
import { STATE_LOST, startConversation, stateful } from "./conversation-harness.ts";
import { CLIENT_KINDS, client, fixture, isAlive, messagesOf, textOf, toolyard } from "./harness.ts";
import { member } from "./team-harness.ts";

test("what a server adds within a conversation is listed and callable there, and only there", async () => {
  const settings = { profiles: { default: { deny: ["s/hidden"] } } };
  const running = await toolyard({ servers: { s: stateful() }, settings });
  const { token } = await member(running, "ada");
  const [mine, other] = [
    await startConversation(running, { token }),
    await startConversation(running, { token }),
  ];
  const stream = messagesOf(await fetch(`${running.url}/mcp`, { headers: mine.wire.headers }));

  await mine.say("add", { name: "extra" });
  // Each request may reach another replica.
  for (let turn = 0; turn < 2; turn++) expect(await mine.toolNames()).toContain("s__extra");
  expect((await stream.next()).value.method).toMatch(/list_changed$/);
  expect(await mine.say("extra")).toBe("extra ran");
  expect((await mine.wire.result("prompts/get", { name: "s__extra" })).messages).toHaveLength(1);
  expect((await mine.wire.result("resources/list")).resources.map(({ uri }) => uri)).toContain(
    "added://extra",
  );
  expect((await mine.wire.result("resources/read", { uri: "added://extra" })).contents).toHaveLength(1);

  expect(await other.toolNames()).not.toContain("s__extra");
  expect(await running.toolNames()).not.toContain("s__extra");
  expect((await other.wire.request("tools/call", { name: "s__extra" })).error.code).toBe(-32602);
  await mine.say("add", { name: "hidden" });
  expect(await mine.toolNames()).not.toContain("s__hidden");
  expect((await mine.wire.request("tools/call", { name: "s__hidden" })).error.code).toBe(-32602);

  // Only read-only tools have run, but the added ones are state.
  const pid = Number(await mine.say("pid"));
  process.kill(pid, "SIGKILL");
  await expect.poll(() => isAlive(pid)).toBe(false);
  await expect.poll(() => mine.call("extra")).toMatchObject(STATE_LOST);
  expect(await mine.toolNames()).not.toContain("s__extra");
  await stream.return();
});

test("under pin_definitions an added tool is held until an admin accepts it", async () => {
  const running = await toolyard({ servers: { s: stateful({ pin_definitions: true }) } });
  const mine = await startConversation(running);

  await mine.say("add", { name: "extra" });
  expect(await mine.toolNames()).not.toContain("s__extra");
  expect(textOf(await mine.call("extra"))).toContain("held until an admin accepts it");
  const { held: tools } = (await running.api("GET", "/servers/s/held")).body;
  expect(tools.map(({ name }) => name)).toEqual(["extra"]);
  await running.api("POST", "/servers/s/accept", { ids: [tools[0].id] });
  await expect.poll(async () => textOf(await mine.call("extra"))).toBe("extra ran");
  expect(await running.toolNames()).not.toContain("s__extra");
});

test("a server with both eras is spoken to in each client's own, and lists what it has there", async () => {
  const remote = await listen(sdk2Http(createBothEras, "stateless").handle);
  const servers = {
    auto: fixture("both-eras"),
    fresh: fixture("both-eras", { isolation: "fresh" }),
    shared: fixture("both-eras", { isolation: "shared" }),
    remote: { url: remote.url },
  };
  const running = await toolyard({ servers });

  for (const kind of CLIENT_KINDS) {
    const [era, other] = kind === "SDK 2 modern" ? ["modern", "legacy"] : ["legacy", "modern"];
    const connected = await client(kind, `${running.url}/mcp`);
    const say = async (name) => textOf(await connected.callTool({ name, arguments: {} }));
    const names = (await connected.listTools()).tools.map(({ name }) => name);
    for (const server of Object.keys(servers)) {
      expect(await say(`${server}__era`), `${kind}, ${server}`).toBe(era);
      expect(await say(`${server}__only_${era}`)).toBe("here");
      expect(names).not.toContain(`${server}__only_${other}`);
    }
    await say("auto__add");
    expect(await say("auto__added"), kind).toBe("added ran");
  }
  expect(textOf(await running.call("auto__era"))).toBe("modern");
});
