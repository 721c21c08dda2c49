import { expect, test, vi } from "vitest";
import { RemoteCallers } from "./remote-callers.ts";

const MIB = 2 ** 20;

/** Callers on a gateway that reads nothing until it is told to. */
function openCallers() {
  const unread = [];
  const request = vi.fn(() => new Promise((acknowledge) => unread.push(acknowledge)));
  const callers = new RemoteCallers({ request });
  return {
    /** Says whether a notification of that many bytes was sent. */
    send(address, bytes = 4) {
      request.mockClear();
      callers.sendOrDrop(address, "é".padEnd(bytes - '""'.length - 1, "x"));
      return request.mock.calls.length === 1;
    },
    async read() {
      for (const acknowledge of unread.splice(0)) acknowledge();
    },
  };
}

test("a call's notifications are dropped while over 1 MiB of them is unread", async () => {
  const { send, read } = openCallers();

  expect([send("at", MIB), send("at")]).toEqual([true, true]);
  expect([send("past", MIB + 1), send("past")]).toEqual([true, false]);

  await read();
  expect(send("past")).toBe(true);
});

test.each([
  [0, true],
  [1, false],
])("so are any call's while over 8 MiB is unread: %d past it, sent is %s", (past, isSent) => {
  const { send } = openCallers();
  for (let caller = 0; caller < 8; caller++) send(`caller ${caller}`, caller === 7 ? MIB + past : MIB);

  expect(send("caller 0")).toBe(isSent);
  expect(send("a caller with nothing unread")).toBe(true);
});
