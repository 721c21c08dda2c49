import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { readSampler } from "./sampler.ts";

const TRACE_IDS = Array.from({ length: 1000 }, (_, at) => createHash("md5").update(`${at}`).digest("hex"));

/** The tenths that are kept of new traces, of traces that a parent sampled, and of those that it did not. */
function keptBy(name, ratio) {
  const warnings = [];
  const env = { OTEL_TRACES_SAMPLER: name, OTEL_TRACES_SAMPLER_ARG: ratio };
  const isSampled = readSampler(env, (warning) => warnings.push(warning));
  const tenths = [undefined, { traceFlags: 3 }, { traceFlags: 2 }].map((parent) =>
    Math.round(TRACE_IDS.filter((id) => isSampled(id, parent)).length / 100),
  );
  return [...tenths, ...warnings];
}

test.each([
  [undefined, undefined, [10, 10, 0]],
  ["always_on", "0", [10, 10, 10]],
  [" ALWAYS_OFF ", undefined, [0, 0, 0]],
  ["traceidratio", "0.3", [3, 3, 3]],
  ["traceidratio", undefined, [10, 10, 10]],
  ["parentbased_always_off", undefined, [0, 10, 0]],
  ["parentbased_traceidratio", "0.1", [1, 10, 0]],
  ["traceidratio", "10%", [10, 10, 10, expect.stringContaining("a number from 0 to 1")]],
  ["xray", undefined, [10, 10, 0, expect.stringContaining('no value "xray"')]],
])("the sampler %s with %s", (name, ratio, expected) => {
  expect(keptBy(name, ratio)).toEqual(expected);
});
