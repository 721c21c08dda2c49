import { expect, test } from "vitest";
import { directoryOf } from "./directory.ts";
import { serverOf } from "./listings.fixture.ts";

const serversOf = (count) =>
  Array.from({ length: count }, (_, at) => serverOf(`server${at}`, { description: "What it is\nfor" }));

test("a few servers are named with their purposes", () => {
  expect(directoryOf([...serversOf(1), serverOf("bare")])).toBe("server0 (What it is for), bare");
  expect(directoryOf([])).toBe("none");
});

test("purposes give way to names, and then names to a count", () => {
  expect(directoryOf(serversOf(100)).split(", ")).toEqual(serversOf(100).map(({ name }) => name));

  const directory = directoryOf(serversOf(1000));
  const parts = directory.split(", ");
  expect(directory.length).toBeLessThanOrEqual(2000);
  expect(parts.at(-1)).toBe(`and ${1000 - (parts.length - 1)} more`);
});

test("purposes, and then names, are all there at 2,000 characters", () => {
  const long = (length) => "n".repeat(length);
  const beside = (name) => directoryOf([serverOf("a", { description: "Why" }), serverOf(name)]);

  expect(beside(long(1991))).toBe(`a (Why), ${long(1991)}`);
  expect(beside(long(1991))).toHaveLength(2000);
  expect(beside(long(1992))).toBe(`a, ${long(1992)}`);
  expect(beside(long(1997))).toBe(`a, ${long(1997)}`);
  expect(beside(long(1998))).toBe("a, and 1 more");
});

test("a purpose is cut after 100 characters", () => {
  for (const length of [100, 101]) {
    expect(directoryOf([serverOf("a", { description: "x".repeat(length) })])).toBe(`a (${"x".repeat(100)})`);
  }
});
