import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratch } from "../../../../test/fixtures/scratch.mjs";
import { grantsOf } from "../launcher/landlock-grants.ts";
import { accessAt } from "./access.ts";
import { PathRules } from "./path-rules.ts";
import { isWithin, realPathOf } from "./real-path.ts";

const ORDER = ["none", "read", "write"];
const NAMES = ["a", "ab", "b"];
const TOP = "/toolyard-missing";
const pathOf = (names) => join(TOP, ...names);
const access = fc.constantFrom(...ORDER);
const steps = fc.array(
  fc.record({
    verb: fc.constantFrom("allow", "limit"),
    path: fc.array(fc.constantFrom(...NAMES), { maxLength: 2 }).map(pathOf),
    access,
  }),
  { maxLength: 8 },
);
const LEAVES = NAMES.flatMap((one) =>
  NAMES.flatMap((two) => NAMES.map((three) => pathOf([one, two, three]))),
);

function build(everywhere, list) {
  const rules = new PathRules(everywhere);
  for (const step of list) rules[step.verb]([step.path], step.access);
  return rules.list();
}

test("the access to a path is what the steps leave, applied in order", () => {
  fc.assert(
    fc.property(access, steps, (everywhere, list) => {
      const rules = build(everywhere, list);
      for (const leaf of LEAVES) {
        const rank = list
          .filter(({ path }) => isWithin(leaf, path))
          .reduce(
            (old, step) => (step.verb === "allow" ? Math.max : Math.min)(old, ORDER.indexOf(step.access)),
            ORDER.indexOf(everywhere),
          );
        expect(accessAt(rules, leaf), leaf).toBe(ORDER[rank]);
      }
    }),
  );
});

test("Landlock's grants give each existing file exactly the access of the policy", () => {
  const namesIn = (folder) => (folder === "/" ? [TOP.slice(1)] : NAMES);
  fc.assert(
    fc.property(access, steps, (everywhere, list) => {
      const paths = build(everywhere, list);
      const grants = grantsOf({ paths, network: true, unlisted: [] }, namesIn);
      for (const leaf of LEAVES) {
        const ranks = grants
          .filter(({ path }) => isWithin(leaf, path))
          .map((one) => ORDER.indexOf(one.access));
        expect(ORDER[Math.max(0, ...ranks)], leaf).toBe(accessAt(paths, leaf));
      }
    }),
  );
});

test("no folder above an unlisted one can be listed", () => {
  const paths = build("write", [{ verb: "limit", path: pathOf(["a"]), access: "none" }]);
  const listable = (unlisted) =>
    grantsOf({ paths, network: true, unlisted }, (folder) => (folder === "/" ? [TOP.slice(1)] : NAMES))
      .filter((grant) => grant.access === "list")
      .map(({ path }) => path);
  expect(listable([])).toEqual(["/", TOP]);
  expect(listable([pathOf(["a", "users"])])).toEqual([]);
});

test.skipIf(process.platform === "win32")(
  "a path resolves through each link, even if its end is missing",
  () => {
    const root = realpathSync(scratch()("."));
    const at = (name) => join(root, name);
    mkdirSync(at("deep/folder"), { recursive: true });
    symlinkSync("deep/folder", at("near"));
    symlinkSync(at("near"), at("far"));
    symlinkSync("loop", at("loop"));

    expect(realPathOf(`${at("far")}/../missing`)).toEqual({
      path: at("deep/missing"),
      links: [
        { path: at("far"), link: at("near") },
        { path: at("near"), link: "deep/folder" },
      ],
    });
    expect(realPathOf(at("loop")).path).toBe(at("loop"));
  },
);
