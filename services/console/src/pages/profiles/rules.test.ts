import fc from "fast-check";
import { expect, test } from "vitest";
import { allowedBy, withTools } from "./rules.ts";

const toolsOf = (server) =>
  ["get", "put", "delete_a", "delete_b"].map((originalName) => ({ server, originalName }));
const [a, b] = [toolsOf("a"), toolsOf("b")];

test("a switch changes the chosen tools and no other, and lifts no denial that was written as a pattern", () => {
  const patterns = fc.subarray(["*", "a/*", "a/get", "a/put", "b/*", "*/delete_*"]);
  const property = fc.property(
    patterns,
    patterns,
    fc.subarray(a, { minLength: 1 }),
    fc.boolean(),
    (allow, deny, chosen, isOn) => {
      const [before, after] = [
        allowedBy({ allow, deny }),
        allowedBy(withTools({ allow, deny }, chosen, a, isOn)),
      ];
      const isFree = allowedBy({ allow: ["*"], deny: deny.filter((pattern) => pattern.startsWith("*")) });
      for (const tool of [...a, ...b])
        expect(after(tool)).toBe(chosen.includes(tool) ? isOn && isFree(tool) : before(tool));
    },
  );
  fc.assert(property, { seed: 10, numRuns: 2000 });
});
