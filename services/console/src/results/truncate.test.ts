import { expect, test } from "vitest";
import { truncateForDisplay } from "./truncate.ts";

test("a block shows 200,000 characters, and says how many more there are", () => {
  const text = "x".repeat(200_000);

  expect(truncateForDisplay(text)).toBe(text);
  expect(truncateForDisplay(`${text}y`)).toBe(`${text}\n[1 more characters are not shown.]`);
});
