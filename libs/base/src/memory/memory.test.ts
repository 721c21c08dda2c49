import { expect, test } from "vitest";
import { MemoryBudget, MIB } from "./budget.ts";
import { ReadThrottle } from "./read-throttle.ts";

function budgetWith(held) {
  const budget = new MemoryBudget(400 * MIB);
  for (const [owner, mebibytes] of Object.entries(held)) budget.allocate(owner).tryKeep(mebibytes * MIB);
  return budget;
}

test("one person's requests may take a quarter of the budget, and their results half", () => {
  const ada = budgetWith({ ada: 99 }).allocate("ada");

  ada.reserve(MIB);
  expect(() => ada.reserve(1)).toThrow("your share of 100 MiB");
  ada.keepResult(100 * MIB);
  expect(() => ada.keepResult(1)).toThrow(expect.objectContaining({ kind: "result_dropped" }));
  ada.release();
  expect(() => ada.reserve(MIB)).not.toThrow();
});

test("when others have taken it all, a modest caller still gets through", () => {
  const cy = budgetWith({ ada: 200, bob: 200 }).allocate("cy");

  cy.reserve(1000);
  expect(cy.tryKeep(1000)).toBe(true);
  expect(() => cy.reserve(MIB)).toThrow("300 MiB for everyone's");
  expect(cy.tryKeep(MIB)).toBe(false);
});

test("bytes are counted until the last holder releases them, and never afterwards", () => {
  const budget = budgetWith({});
  const memory = budget.allocate("ada");
  memory.reserve(10);
  memory.retain();

  memory.release();
  expect(budget.held.total).toBe(10);
  memory.release();
  memory.keepResult(5);
  expect(budget.held.total).toBe(0);
});

test("large reads of one server take turns, and a stalled one holds back no other server", async () => {
  const throttle = new ReadThrottle(100 * MIB);
  const [first, second, small, other] = ["a", "a", "a", "b"].map((server) => throttle.open(server));

  expect(first.add(60 * MIB)).toBeUndefined();
  const waiting = second.add(2 * MIB);

  expect([waiting, small.add(1000), other.add(30 * MIB)]).toEqual([
    expect.any(Promise),
    undefined,
    undefined,
  ]);
  expect([other.add(30 * MIB), first.add(MIB)]).toEqual([expect.any(Promise), undefined]);
  first.end();
  await expect(waiting).resolves.toBeUndefined();
});
