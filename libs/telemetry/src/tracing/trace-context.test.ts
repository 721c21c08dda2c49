import { expect, test } from "vitest";
import { traceContextIn } from "./trace-context.ts";

const [TRACE, SPAN] = ["a".repeat(32), "b".repeat(16)];
const VALID = `00-${TRACE}-${SPAN}-01`;

test.each([
  7,
  `${VALID}-more`,
  `${VALID}\n`,
  VALID.toUpperCase(),
  `ff-${TRACE}-${SPAN}-01`,
  `00-${"0".repeat(32)}-${SPAN}-01`,
  `00-${TRACE}-${"0".repeat(16)}-01`,
])("the traceparent %j is ignored", (traceparent) => {
  expect(traceContextIn({ traceparent, tracestate: "a=1" })).toBeUndefined();
});

test("a later version is read as far as it is known", () => {
  expect(traceContextIn({ traceparent: `01-${TRACE}-${SPAN}-01-more`, tracestate: "a=1" })).toBe(
    `${VALID} a=1`,
  );
});

test.each(["a=1\r\nb: 2", `a=${"1".repeat(511)}`, {}])(
  "an unusable tracestate is left out (%#)",
  (tracestate) => {
    expect(traceContextIn({ traceparent: VALID, tracestate })).toBe(VALID);
  },
);
