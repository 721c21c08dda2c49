import { expect, test } from "vitest";
import { Metrics } from "./metrics.ts";

test("labels are bounded: 200 servers have their own, and nodes share one", () => {
  const metrics = new Metrics();
  const labels = Array.from({ length: 201 }, (_, index) => metrics.labelOf({ name: `s${index}` }));
  expect(labels.slice(-2)).toEqual(["s199", "(other)"]);
  expect(metrics.labelOf({ name: "s0" })).toBe("s0");
  expect(metrics.labelOf({ name: "s0", node: "reverse" })).toBe("(nodes)");
});

test("a gauge that cannot be read does not fail the scrape", async () => {
  const metrics = new Metrics();
  metrics.observe("lost", "Lost.", [], () => Promise.reject(new Error("outage")));
  metrics.observe("kept", "Kept.", ["kind"], () => [
    [{ kind: "a" }, 1],
    [{ kind: "a" }, 2],
  ]);
  expect(await metrics.text()).toMatch(/^toolyard_lost Nan$.*^toolyard_kept\{kind="a"\} 3$/ims);
});
