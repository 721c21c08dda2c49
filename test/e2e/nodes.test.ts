// @module-tag cross-replica
import { existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { CLIENT_TOKEN, client, fixture, isAlive, openWire, reference, textOf, toolyard } from "./harness.ts";
import { addNode, inboxOf, mount, startNode } from "./hub-harness.ts";
import { gated, jobsAt } from "./jobs-harness.ts";
import { DIRECTORIES, devBox, NODE_TOKEN, toolNode } from "./node-harness.ts";
import { issue, member } from "./team-harness.ts";

const PERSON = { scopes: ["call", "approve"] };
const stateOf = async ({ api }, id) => (await api("GET", `/nodes/${id}`)).body.state;

test("a reverse node's tools are in the catalog; offline it fails at once, and removed it is cut off", async () => {
  const running = await toolyard();
  const [added, other] = [await addNode(running, { id: "box" }), await addNode(running, { id: "other" })];
  expect((await running.call("box__shell")).detail).toBe(
    'Node "box" is offline. It has never been connected.',
  );

  const impostor = startNode(running.url, { id: "box", token: other.token });
  expect(await impostor.exited).toBe(1);
  expect(impostor.stderr).toContain('The hub has no reverse node "box" with this token.');
  expect((await running.api("GET", "/tools", undefined, { token: added.token })).status).toBe(401);

  const node = startNode(running.url, added, { args: ["--shell-allow", "printenv"] });
  await node.connected();
  expect(node.stdout).not.toContain("listening");
  const sdk = await client("SDK 1", `${running.url}/mcp`);
  await sdk.callTool({ name: "box__write_file", arguments: { path: "a.txt", content: "héllo" } });
  expect(readFileSync(node.box.at("work/a.txt"), "utf8")).toBe("héllo");
  const environment = textOf(await sdk.callTool({ name: "box__shell", arguments: { command: "printenv" } }));
  expect(environment).toContain("PATH=");
  expect(environment).not.toContain(added.token);

  const before = Date.now();
  expect(await node.stop()).toBe(0);
  await expect.poll(() => stateOf(running, "box")).toBe("offline");
  const { status, detail } = await running.call("box__read_file", { path: "a.txt" });
  const [, seen] = /^Node "box" is offline. It was last seen at (.*)\.$/.exec(detail);
  expect([status, Date.parse(seen) >= before]).toEqual([503, true]);

  // A job waits for the node instead of failing.
  const jobs = jobsAt(running);
  const job = await jobs.submit("box__read_file", { path: "a.txt" });
  const again = startNode(running.url, added, { box: node.box });
  expect(textOf((await jobs.ended(job)).result)).toContain("héllo");

  const twin = startNode(running.url, added);
  expect(await again.exited).toBe(1);
  expect(again.stderr).toContain("Another process has connected as this node.");
  await twin.connected();
  expect((await running.api("DELETE", "/nodes/box")).status).toBe(204);
  expect(await twin.exited).toBe(1);
  expect(twin.stderr).toContain("This node was removed from the hub.");
  expect(await running.toolNames()).toEqual([]);
});

test("a member's node is theirs alone until they share it, and shares one namespace with the servers", async () => {
  const profiles = { default: { allow: ["plain/echo"], deny: ["*/write_file"] }, all: {} };
  const running = await toolyard({ servers: { plain: fixture("plain") }, settings: { profiles } });
  const [ada, bob] = [
    await member(running, "ada", PERSON),
    await member(running, "bob", { ...PERSON, profile: "all" }),
  ];
  const agent = await issue(running, { user: "ada" });
  await running.api("PUT", "/profiles/narrow", { allow: ["plain/*"] });
  const narrowed = await issue(running, { user: "ada", profile: "narrow" });

  const refusal = async (who, nodeFields) => (await who.api("POST", "/nodes", nodeFields)).status;
  expect(await refusal(agent, { id: "mine" })).toBe(403);
  expect(await refusal(ada, { id: "mine", url: running.url })).toBe(403);
  expect(await refusal(ada, { id: "mine", owner: "bob" })).toBe(403);
  expect(await refusal(ada, { id: "Plain" })).toBe(409);
  expect(await refusal(ada, { id: "plain__echo" })).toBe(400);

  const node = await mount(running, "mine", { owner: ada });
  expect((await running.api("PUT", "/servers/mine", { definition: fixture("plain") })).status).toBe(409);
  const ofNode = async (who) => (await who.toolNames()).filter((name) => name.startsWith("mine"));
  expect(await ofNode(agent)).toEqual(["mine__read_file", "mine__shell", "mine__manage_workspace"]);
  for (const who of [bob, running, narrowed]) {
    expect(await ofNode(who)).toEqual([]);
    expect((await who.call("mine__read_file")).status).toBe(404);
  }
  expect((await bob.api("GET", "/nodes")).body.nodes).toEqual([]);
  expect((await running.api("GET", "/nodes")).body.nodes).toMatchObject([{ owner: "ada", shared: false }]);
  for (const who of [agent, running])
    expect((await who.api("PATCH", "/nodes/mine", { shared: true })).status).toBe(403);

  await ada.api("PATCH", "/nodes/mine", { shared: true });
  expect(await ofNode(bob)).toContain("mine__write_file");
  expect((await bob.api("DELETE", "/nodes/mine")).status).toBe(403);

  // A server that takes the node's name in the file does not belong to the node's owner.
  running.home.writeServers({ plain: fixture("plain"), mine: fixture("plain") });
  expect(await node.exited).toBe(1);
  await expect.poll(() => ofNode(bob)).toContain("mine__echo");
  await expect.poll(() => stateOf(ada, "mine")).toBe("invalid");
  expect(await ofNode(ada)).toEqual([]);
  await running.api("DELETE", "/users/ada");
  expect((await running.api("GET", "/nodes")).body.nodes).toEqual([]);
});

test("nodes in the settings: a direct one asks the hub for approval only under its hub token", async () => {
  const direct = await toolNode(["--tools", "shell", ...DIRECTORIES, "--hub-token", "for-the-hub"]);
  const nodes = {
    direct: { url: direct.url, token: "${DIRECT}" },
    plain: { url: direct.url, token: NODE_TOKEN },
    reverse: { token: "${REVERSE}" },
    unset: { token: "${UNSET}" },
  };
  const running = await toolyard({
    settings: { nodes },
    env: { DIRECT: "for-the-hub", REVERSE: "dialling" },
  });
  await startNode(running.url, { id: "reverse", token: "dialling" }).connected();
  expect((await running.api("GET", "/nodes")).body.nodes).toMatchObject([
    { id: "direct", connection: "direct", state: "online", warnings: [] },
    { id: "plain", state: "online", warnings: [expect.stringContaining("decides its own approvals")] },
    { id: "reverse", connection: "reverse", state: "online" },
    { id: "unset", state: "invalid", error: expect.stringContaining("set the variable UNSET") },
  ]);
  expect((await running.api("DELETE", "/nodes/direct")).status).toBe(409);

  const inbox = inboxOf(running);
  const calling = running.call("direct__shell", { command: "touch made" });
  const approval = await inbox.next();
  // The callers' token cannot speak for the hub, whatever it knows.
  const asHub = await openWire("modern", direct.url, { token: "for-the-hub" });
  const word = (...more) => ({ headers: { "toolyard-hub": ["someone", "nonce", ...more].join(" ") } });
  const { digest } = (await asHub.call("shell", { command: "touch made" }, word()))._meta[
    "toolyard/referral"
  ];
  expect(textOf(await direct.wire.call("shell", { command: "touch made" }, word(digest)))).toContain(
    "no terminal",
  );
  expect(textOf(await running.call("plain__shell", { command: "touch made" }))).toContain("no terminal");
  expect((await asHub.call("shell", { command: "touch other" }, word(digest))).isError).toBe(true);
  expect([existsSync(direct.at("work/made")), existsSync(direct.at("work/other"))]).toEqual([false, false]);
  await inbox.approve(approval);
  expect((await calling).isError).toBe(false);
  expect(existsSync(direct.at("work/made"))).toBe(true);

  await direct.stop();
  expect((await running.call("direct__shell", { command: "true" })).detail).toMatch(
    /It was last seen at 2\d+-/,
  );
});

test("with --mcp-config a node serves its machine's servers, and a caller who disconnects ends their call", async () => {
  const running = await toolyard();
  const servers = {
    plain: fixture("plain"),
    kept: fixture("plain", { isolation: "session" }),
    all: reference("everything"),
  };
  const box = devBox({ servers });
  await mount(running, "box", { box, args: ["--mcp-config", box.serversFile] });
  await expect
    .poll(running.toolNames)
    .toEqual(expect.arrayContaining(["box__shell", "box__plain__echo", "box__all__echo"]));
  const wire = await openWire("legacy", `${running.url}/mcp`);
  expect((await wire.result("prompts/list")).prompts.map(({ name }) => name)).toContain(
    "box__all__simple-prompt",
  );

  await wire.call("box__kept__set", { value: "mine" });
  expect(textOf(await wire.call("box__kept__get"))).toBe("mine");
  expect(textOf(await running.call("box__kept__get"))).toBe("null");

  const { args, started } = gated();
  const left = new AbortController();
  running.call("box__plain__wait", args, { signal: left.signal }).catch(() => {});
  const pid = await started();
  left.abort();
  await expect.poll(() => isAlive(pid)).toBe(false);

  box.writeServers({ later: fixture("plain") });
  await expect.poll(running.toolNames).toContain("box__later__echo");
});

test("a request that offers another upgrade, as Java's client does, is served as usual", async () => {
  const { gateways } = await toolyard({ cluster: { gateways: 1, workers: 0 } });
  const headers = {
    authorization: `Bearer ${CLIENT_TOKEN}`,
    connection: "Upgrade, HTTP2-Settings",
    upgrade: "h2c",
  };
  const reply = await new Promise((resolve) =>
    request(`${gateways[0].url}/mcp`, { method: "POST", headers }, resolve).end(
      '{"jsonrpc":"2.0","id":1,"method":"ping"}',
    ),
  );
  expect(JSON.parse(await text(reply))).toMatchObject({ id: 1, result: {} });
});
