import { expect, it } from "vitest";
import { InFlight } from "./in-flight.ts";

it("holds each value until it is removed, oldest first, even when two are the same", () => {
  const held = new InFlight();
  const [first] = ["a", "b", "a"].map((value) => held.add(value));
  first();
  expect([...held]).toEqual(["b", "a"]);
  expect(held.size).toBe(2);
});

it("finds a value by its key until it is removed", () => {
  const held = new InFlight();
  const remove = held.add("call", 7);
  expect(held.get(7)).toBe("call");
  remove();
  expect(held.get(7)).toBeUndefined();
});
