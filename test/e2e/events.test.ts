import { expect, onTestFinished, test } from "vitest";
import { ADMIN_TOKEN, client, fixture, messagesOf, toolyard } from "./harness.ts";
import { gated } from "./jobs-harness.ts";
import { member, OPEN } from "./team-harness.ts";

/** The topics that a token hears of, after the first event. `ended` resolves when the stream does. */
async function follow({ url }, token) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const headers = { authorization: `Bearer ${token}` };
  const events = messagesOf(await fetch(`${url}/api/v1/events`, { headers, signal: stop.signal }));
  const first = (await events.next()).value.topics;
  const heard = new Set();
  async function read() {
    for await (const { topics } of events) for (const topic of topics) heard.add(topic);
  }
  return { first, heard, ended: read().catch(() => {}) };
}

test("a change is announced on every replica, to those who can read it, until their token is revoked", async () => {
  const running = await toolyard({ settings: OPEN });
  const [ada, bob] = [await member(running, "ada"), await member(running, "bob")];
  const [admins, adas, bobs] = [
    await follow(running, ADMIN_TOKEN),
    await follow(running, ada.token),
    await follow(running, bob.token),
  ];
  expect(bobs.first).toEqual(expect.arrayContaining(["servers", "approvals", "jobs"]));

  await ada.api("PUT", "/secrets/KEY", { value: "hers" });
  await expect.poll(() => [...adas.heard]).toEqual(expect.arrayContaining(["secrets", "activity"]));
  await running.api("POST", "/servers", { name: "plain", definition: fixture("plain") });

  for (const { heard } of [admins, adas, bobs]) await expect.poll(() => [...heard]).toContain("tools");
  await expect.poll(() => [...admins.heard]).toContain("activity");
  expect([admins.heard.has("secrets"), bobs.heard.has("secrets"), bobs.heard.has("activity")]).toEqual([
    false,
    false,
    false,
  ]);

  await running.api("DELETE", `/tokens/${bob.id}`);
  await bobs.ended;
});

test("a server's progress cannot pose as a wait for an approval, which a page would show in its place", async () => {
  const running = await toolyard({ servers: { a: fixture("reporting") } });
  const sdk = await client("SDK 1", `${running.url}/mcp`);
  const received = [];
  const { args, open } = gated();
  const _meta = { "toolyard/waiting": { approval: "another" }, own: 1 };

  await sdk.callTool({ name: "a__Report", arguments: { lines: ["one"], ...args, _meta } }, undefined, {
    onprogress(progress) {
      received.push(progress._meta);
      open();
    },
  });

  expect(received).toEqual([{ own: 1 }]);
});
