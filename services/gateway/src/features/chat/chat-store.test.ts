import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSealer, openSqliteStore, StorageQuota } from "@toolyard/store";
import { expect, onTestFinished, test } from "vitest";
import { LiveUpdates } from "../../core/identity/live-updates.ts";
import { createChatStore, EMPTY_CHAT } from "./chat-store.ts";

const [ada, bob] = ["ada", "bob"].map((id) => ({ id, name: id, credential: id }));

function open() {
  const dir = mkdtempSync(join(tmpdir(), "toolyard-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const store = openSqliteStore(join(dir, "state.db"), (error) => expect.unreachable(String(error)));
  onTestFinished(() => store.close());
  const [sealer, quota] = [createSealer(Buffer.alloc(32)), new StorageQuota(store, 1024)];
  const conversations = createChatStore({ store, sealer, quota, updates: new LiveUpdates(store) }, 600_000);
  return {
    say: (account, id, text, startsOver = false) =>
      conversations.change(account, id, EMPTY_CHAT, (stored) => ({
        ...stored,
        messages: [...(startsOver ? [] : stored.messages), { role: "user", text }],
      })),
    has: (account, id) =>
      conversations.get(account, id).then(
        () => true,
        () => false,
      ),
  };
}

test("an account keeps its 200 most recently used conversations", async () => {
  const { say, has } = open();
  await say(bob, "0", "Hello");
  for (let id = 0; id < 200; id++) await say(ada, `${id}`, "Hello");
  expect(await has(ada, "0")).toBe(true);

  await say(ada, "0", "Again");
  await say(ada, "200", "Hello");

  expect(await Promise.all([has(ada, "0"), has(ada, "1"), has(ada, "2"), has(bob, "0")])).toEqual([
    true,
    false,
    true,
    true,
  ]);
});

test("an account keeps 20 million characters, as JSON", async () => {
  const { say, has } = open();
  const { length } = JSON.stringify({ ...EMPTY_CHAT, messages: [{ role: "user", text: "" }] });
  const keep = (id, characters) => say(ada, id, "x".repeat(characters - length), true);
  await keep("a", 20_000_000 - 1000);
  await keep("b", 1000);
  expect(await has(ada, "a")).toBe(true);

  await keep("b", 1001);

  expect([await has(ada, "a"), await has(ada, "b")]).toEqual([false, true]);
});
