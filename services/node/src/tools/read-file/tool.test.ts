import { expect, test } from "vitest";
import { testNode } from "../../node.fixture.ts";

test("read_file returns a range of lines, and only from an allowed directory", async () => {
  const { call } = await testNode("read_file", { "work/a": "1\n2\n3\n", "private/b": "1\n" });

  expect(await call({ path: "a", start_line: 2, end_line: 2 })).toBe("2\n");
  expect(await call({ path: "../private/b" })).toMatch(/^Refused: .*--read-dir/);
});
