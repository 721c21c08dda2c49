import { expect, test } from "vitest";
import { checkRoom } from "./limits.ts";

const call = { arguments: {}, why: "" };
const none = { all: 0, own: 0, filed: 1 };

test.each([
  ["own", 99, "100 pending approvals for each caller"],
  ["all", 1999, "2000 pending approvals"],
  ["filed", 2000, "2000 approvals a day"],
])("there is room with %s at %d, and none past it", (count, most, limit) => {
  expect(() => checkRoom(call, { ...none, [count]: most })).not.toThrow();
  expect(() => checkRoom(call, { ...none, [count]: most + 1 })).toThrow(limit);
});

test("a call is reviewed only if it can be shown whole", () => {
  const ofLength = (length) => ({
    arguments: { a: "x".repeat(length - '[{"a":""},null,""]'.length) },
    why: "",
  });
  expect(() => checkRoom(ofLength(65_536), none)).not.toThrow();
  expect(() => checkRoom(ofLength(65_537), none)).toThrow("too long to review");
});
