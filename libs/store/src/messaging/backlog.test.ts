import { expect, it } from "vitest";
import { Backlog } from "./backlog.ts";

const MIB = 1024 * 1024;

it("bounds the waiting bytes, and has room again once they are handled", async () => {
  const backlog = new Backlog();
  const first = backlog.add(100 * MIB, () => "first");
  await expect(backlog.add(28 * MIB + 1, () => "second")).rejects.toThrow("128 MiB");
  await first;
  expect(backlog.isEmpty).toBe(true);
  expect(await backlog.add(128 * MIB, () => "third")).toBe("third");
});
