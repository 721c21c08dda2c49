import { existsSync, renameSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { openWire, until } from "./harness.ts";
import { DIRECTORIES, NODE_TOKEN, toolCaller, toolNode } from "./node-harness.ts";

/** `asked` waits for the next question, and resolves with what the terminal has shown since the last. */
async function nodeOnTerminal(options) {
  const node = await toolNode(["--tools", "all", ...DIRECTORIES], { terminal: true, ...options });
  let seen = 0;
  async function asked() {
    await until(() => node.stdout.includes("[y/N]", seen));
    const shown = node.stdout.slice(seen);
    seen = node.stdout.length;
    return shown;
  }
  return Object.assign(node, { asked });
}

test("the person at the terminal decides, one action at a time, and the client is never asked", async () => {
  const node = await nodeOnTerminal();
  const capabilities = { elicitation: {} };
  const wire = await openWire("legacy", node.url, { token: NODE_TOKEN, capabilities });
  const received = [];
  const touch = (name) =>
    wire.call("shell", { command: `touch ${name}` }, { onMessage: (one) => received.push(one) });

  const first = touch("yes");
  expect(await node.asked()).toContain("command: 'touch yes'");
  const second = touch("no");
  node.type("y\n");
  expect(await node.asked()).toContain("command: 'touch no'");
  node.type("\n");

  expect((await first).isError).toBe(false);
  expect((await second).content[0].text).toBe("The node's owner denied this.");
  expect([existsSync(node.at("work/yes")), existsSync(node.at("work/no")), received]).toEqual([
    true,
    false,
    [],
  ]);
  await node.printed(/refused.*person/);
});

test("a question shows control and invisible characters escaped", async () => {
  const node = await nodeOnTerminal();
  const call = node.refused("shell", { command: "ls\r\u001b[2Kok\u202e", description: "a\nAllow?\u009b" });
  const shown = await node.asked();
  expect(shown).toContain(String.raw`command: 'ls\r\x1B[2Kok\u{202e}'`);
  expect(shown).toContain(String.raw`the caller says: 'a\nAllow?\x9B'`);
  node.type("n\n");
  await call;
  await node.printed(/refused/);
  for (const raw of ["\u001b[2K", "\u202e", "\u009b"]) expect(node.stdout).not.toContain(raw);
});

test("nothing that a caller does pushes a question off the screen unnoticed", async () => {
  const node = await nodeOnTerminal();
  const call = node.refused("shell", { command: `rm a;${" ".repeat(5000)}ls` });
  expect(await node.asked()).toMatch(/It is 5\d{3} characters long/);
  await node.done("write_file", { path: "meanwhile", content: "" });
  node.type("n\n");
  await call;
  await node.printed(/\[y\/N\] n\s+info: allowed .*meanwhile/);
});

test("an answer to a withdrawn question approves nothing", async () => {
  const node = await nodeOnTerminal();
  const cancel = new AbortController();
  node.wire.call("shell", { command: "touch first" }, { signal: cancel.signal }).catch(() => {});
  await node.asked();
  cancel.abort();
  await node.printed(/withdrawn/);
  node.type("y\n");

  const second = node.refused("shell", { command: "touch second" });
  await node.asked();
  node.type("n\n");
  await second;
  expect(["first", "second"].filter((name) => existsSync(node.at(`work/${name}`)))).toEqual([]);
});

test("an approval does not hold for a path that came to lead elsewhere meanwhile", async () => {
  const node = await nodeOnTerminal({ files: { "docs/sub/a": "" } });
  const call = node.refused("write_file", { path: "../docs/sub/new", content: "text" });
  expect(await node.asked()).toContain("content: 'text'");
  renameSync(node.at("docs/sub"), node.at("docs/old"));
  symlinkSync(node.at("private"), node.at("docs/sub"));
  node.type("y\n");
  expect(await call).toContain("now leads elsewhere");
  expect(existsSync(node.at("private/new"))).toBe(false);
});

test("a grant that the person approves needs no second question", async () => {
  const node = await nodeOnTerminal({ files: { "private/key": "text" } });
  const { done } = toolCaller(await openWire("legacy", node.url, { token: NODE_TOKEN }));
  const granted = done("manage_workspace", { action: "grant", path: "../private", access: "write" });
  expect(await node.asked()).toContain(`write access to everything in ${node.at("private")}`);
  node.type("yes\n");
  await granted;
  await done("edit_file", { path: "../private/key", old_text: "text", new_text: "edited" });
  expect(await done("read_file", { path: "../private/key" })).toBe("edited");
});
