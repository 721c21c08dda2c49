import { expect, onTestFinished, test, vi } from "vitest";
import { refusal } from "../../../../../test/fixtures/gateway.mjs";
import { gatewayWith } from "../../../../../test/fixtures/limits.mjs";

test("a run may have 100 calls", async () => {
  const { api } = await gatewayWith();
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());
  const run = (count) => api("POST", "/servers/s/run", { calls: Array(count).fill({ tool: "t0" }) });

  expect((await run(100)).body.results).toEqual(Array(100).fill({ content: [] }));
  expect(warn).not.toHaveBeenCalled();
  expect(await run(101)).toMatchObject(refusal(400, "100"));
});
