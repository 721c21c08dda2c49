import { expect, test } from "vitest";
import { toolyard, until } from "./harness.ts";
import { addNode, auditOf, mount, startNode } from "./hub-harness.ts";
import { toolNode } from "./node-harness.ts";
import { member } from "./team-harness.ts";

test("a node's command names only tools that exist, and can be had again, with a new token", async () => {
  const running = await toolyard({ settings: { profiles: { default: {} } } });
  const person = { scopes: ["call", "approve"] };
  const [ada, bob] = [await member(running, "ada", person), await member(running, "bob", person)];
  expect(await ada.api("POST", "/nodes", { id: "box", tools: "read, bash" })).toMatchObject({
    status: 400,
    body: { detail: expect.stringContaining("read_file, write_file") },
  });
  const node = await mount(running, "box", { owner: ada, nodeFields: { tools: "grep", shared: true } });
  const commandFor = (who, body) => who.api("POST", "/nodes/box/command", body);

  const again = (await commandFor(ada, {})).body;
  expect(again).toEqual({ command: node.added.command.split(" && ").at(-1) });
  expect((await commandFor(bob, { newToken: true })).status).toBe(403);
  const { token, command } = (await commandFor(ada, { tools: "glob,shell", newToken: true })).body;

  expect(command).toMatch(new RegExp(`${token}.* --tools '?glob,shell`));
  await until(() => node.hasExited, "the old node to stop");
  expect(node.stderr).toContain("was given a new token");
  await startNode(running.url, { id: "box", token }).connected();
  expect(await auditOf(running, "action=node.replace-token")).toMatchObject([{ user: "ada" }]);
  const shownTo = async (who) => (await who.api("GET", "/nodes/box")).body;
  expect([(await shownTo(ada)).canShare, (await shownTo(running)).canShare]).toEqual([true, false]);
  expect([(await shownTo(ada)).commandTools, (await shownTo(bob)).commandTools]).toEqual([
    "glob,shell",
    undefined,
  ]);
});

test("a direct node that has stopped is offline, though nobody has called it", async () => {
  const running = await toolyard();
  const direct = await toolNode(["--tools", "shell", "--hub-token", "for-the-hub"]);
  await addNode(running, { id: "direct", url: direct.url, token: "for-the-hub" });
  expect((await running.api("POST", "/nodes/direct/test")).body.state).toBe("online");
  expect((await running.api("POST", "/nodes/direct/command", { newToken: true })).status).toBe(409);

  await direct.stop();

  await expect
    .poll(async () => (await running.api("GET", "/nodes/direct")).body.state, { timeout: 30_000 })
    .toBe("offline");
});
