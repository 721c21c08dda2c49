import { Failure } from "@toolyard/base";
import { NotRun } from "@toolyard/dispatch";
import { expect, test } from "vitest";
import { resultOrThrow } from "./outcome.ts";
import { composeStages } from "./stage.ts";
import { applyRestrictions } from "./stages/apply-restrictions.ts";

test.each([
  [new NotRun("No worker."), "not_run"],
  [new Failure("overloaded", "The queue is full."), "not_run"],
  [new Failure("outcome_unknown", "The worker was lost."), "failed"],
  [new TypeError("A bug."), "failed"],
])("earlier stages see the thrown error %s as the outcome %s", async (error, type) => {
  const seen = [];
  async function outer(call, next) {
    seen.push(await next(call));
    return seen[0];
  }
  function inner() {
    throw error;
  }

  expect(await composeStages([outer, inner])({})).toEqual({ type, error });
  expect(seen).toEqual([{ type, error }]);
});

test("a marked tool is refused, and not run, if no stage obtains its approval", async () => {
  const view = { profiles: [{ approval: { "s/t": "prompt" } }], namesOf: (name) => ({ name }) };
  const target = { server: { name: "s" }, subject: "t", tool: { name: "t" } };
  const run = composeStages([applyRestrictions, async () => ({ type: "result", result: {} })]);

  const outcome = await run({ view, target });

  expect(() => resultOrThrow(outcome)).toThrow("This needs approval");
  expect(await run({ view, target, approvalKeys: [outcome.approvalKey] })).toMatchObject({ type: "result" });
});
