import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { onTerminal, refusal } from "../e2e/cli-harness.ts";
import { ADMIN_TOKEN, fixture, home, toolyard } from "../e2e/harness.ts";
import { call, serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { scratch } from "../fixtures/scratch.mjs";

async function userOf() {
  const models = await serveChatModels();
  const servers = { one: fixture("plain"), two: fixture("plain") };
  return { models, user: home({ servers, settings: { providers: models.providers } }) };
}

async function answer(terminal, shown, keys) {
  await expect.poll(() => terminal.stdout).toContain(shown);
  terminal.type(keys);
}

const serversIn = ({ tools }) => [...new Set(tools.flatMap((name) => name.split("__").slice(0, -1)))].join();

test("ask takes piped input, shows calls on stderr, and prints the answer alone", async () => {
  const { models, user } = await userOf();
  models.will([call("two__echo", { text: "hi" }), call("two__fail")], "It said hi.", { cut: "Half" });

  expect(await user.run(["ask", "--mcp", "two", "What", "now?"], { input: "A log" })).toMatchObject({
    code: 0,
    stdout: "It said hi.\n",
    stderr: '→ two__echo {"text":"hi"}\n→ two__fail {}\n  failed: it failed\n',
  });
  expect(models.asked[0].body.messages).toEqual([{ role: "user", content: "What now?\n\nA log" }]);
  expect(serversIn(models.asked[0])).toBe("two");
  const cut = await user.run(["ask", "--mcp", "none", "--json", "More"], { input: "" });
  expect([cut.code, JSON.parse(cut.stdout).stop, models.asked[2].tools]).toEqual([1, "cut_short", []]);
  expect(await user.run(["ask", "--mcp", "twoo", "Hi"], { input: "" })).toMatchObject(
    refusal(1, 'Did you mean "two"'),
  );
});

test("chat switches servers and models within a conversation on a running gateway, and Ctrl-C stops an answer", async () => {
  const { models, user } = await userOf();
  const env = { TOOLYARD_URL: (await toolyard({ home: user })).url, TOOLYARD_TOKEN: ADMIN_TOKEN };
  models.will("First.", "Second.", "Third.", "Fourth.");
  const input =
    "Hello\n/mcp on two\n/mcp off one\n/model claude\nAgain\n/new\n/mcp on all\nAnew\n/mcp off two\nLess\n";

  expect(await user.run(["chat", "--mcp", "one"], { input, env })).toMatchObject({
    code: 0,
    stdout: "First.\nSecond.\nThird.\nFourth.\n",
  });
  expect(
    models.asked.map((asked) => [serversIn(asked), asked.body.model, asked.body.messages.length]),
  ).toEqual([
    ["one", "qwen3", 1],
    ["two", "claude-sonnet-4-5", 3],
    ["one,two", "claude-sonnet-4-5", 1],
    ["one", "claude-sonnet-4-5", 3],
  ]);

  models.will([call("one__wait")], "Still here.");
  const terminal = onTerminal(user, ["chat"], env);
  await answer(terminal, "/help", "Wait\r");
  await answer(terminal, "one__wait", "\x03");
  await answer(terminal, "Stopped.", "Hello\r");
  await answer(terminal, "Still here.", "/quit\r");
  expect(await terminal.exited).toBe(0);
});

test("exec runs its command only once that is confirmed", async () => {
  const { models, user } = await userOf();
  const made = scratch()("made");
  const command = `touch ${made}; exit 7`;
  models.will(...Array(3).fill(`This does it:\n\`\`\`sh\n${command}\n\`\`\``));

  expect(await user.run(["exec", "make it"], { input: "y\n" })).toMatchObject({
    code: 0,
    stdout: `${command}\n`,
  });
  for (const [key, code] of [
    ["\r", 0],
    ["y", 7],
  ]) {
    expect(existsSync(made)).toBe(false);
    const terminal = onTerminal(user, ["exec", "make it"]);
    await answer(terminal, "Run it?", key);
    expect(await terminal.exited).toBe(code);
  }
  models.will("```\necho \u200b# ; rm x \\\r\r\nrm y\n```");
  const misled = onTerminal(user, ["exec", "mislead me"]);
  await answer(misled, "Run it? (2 lines)", "n");
  expect(misled.stdout).toContain("echo \\u{200b}# ; rm x \\\\u{d}");
  expect([existsSync(made), models.asked[0].tools]).toEqual([true, []]);
});

test("edit applies its diff only once that is confirmed, and saves the file as it was saved", async () => {
  const { models, user } = await userOf();
  const file = scratch()("notes.md");
  const before = "\ufeff# Café\r\n```\r\nold\r\n```";
  writeFileSync(file, before);
  const args = ["edit", "-f", file, "renew it"];
  models.will(...Array(3).fill("````md\n# Café\n```\nnew\n```\n````"));

  expect((await user.run(args, { input: "" })).stdout).toContain("-old\r\n+new\r\n");
  expect(readFileSync(file, "utf8")).toBe(before);

  const late = onTerminal(user, args);
  await answer(late, "Apply it?", "");
  writeFileSync(file, "mine");
  await answer(late, "Apply it?", "y");
  expect([await late.exited, readFileSync(file, "utf8")]).toEqual([1, "mine"]);

  writeFileSync(file, before);
  const terminal = onTerminal(user, args);
  await answer(terminal, "Apply it?", "y");
  await terminal.exited;
  expect(readFileSync(file, "utf8")).toBe(before.replace("old", "new"));
});
