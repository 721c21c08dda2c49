import { expect, test, vi } from "vitest";
import { Lines } from "./lines.ts";

const MIB = 2 ** 20;

/** Lines to a gateway that reads nothing until it is told to. */
function openLines() {
  const unread = [];
  const request = vi.fn(() => new Promise((acknowledge) => unread.push(acknowledge)));
  const lines = new Lines({ request });
  return {
    /** Says whether a notification of that many bytes was sent. */
    tell(address, bytes = 4) {
      request.mockClear();
      lines.tell(address, "é".padEnd(bytes - '""'.length - 1, "x"));
      return request.mock.calls.length === 1;
    },
    async read() {
      for (const acknowledge of unread.splice(0)) acknowledge();
    },
  };
}

test("a call's notifications are dropped while over 1 MiB of them is unread", async () => {
  const { tell, read } = openLines();

  expect([tell("at", MIB), tell("at")]).toEqual([true, true]);
  expect([tell("past", MIB + 1), tell("past")]).toEqual([true, false]);

  await read();
  expect(tell("past")).toBe(true);
});

test.each([
  [0, true],
  [1, false],
])("so are any call's while over 8 MiB is unread: %d past it, sent is %s", (past, isSent) => {
  const { tell } = openLines();
  for (let line = 0; line < 8; line++) tell(`line ${line}`, line === 7 ? MIB + past : MIB);

  expect(tell("line 0")).toBe(isSent);
  expect(tell("a line with nothing unread")).toBe(true);
});
