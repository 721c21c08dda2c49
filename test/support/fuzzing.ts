import fc from "fast-check";
import { expect } from "vitest";

const { FUZZ_SCALE, FUZZ_SEED } = process.env;

/** Options for each test that calls `fuzz`. A scaled-up run has no timeout. */
export const FUZZING = FUZZ_SCALE ? { timeout: 0 } : {};
const HANG_MS = 30_000;

/**
 * Tries `check` on `runs` inputs, times FUZZ_SCALE, drawn from FUZZ_SEED. `check` returns each input's outcome,
 * and every one of `outcomes` must come up, so that a test cannot pass by having all its input refused.
 */
export async function fuzz<Input>(
  inputs: fc.Arbitrary<Input>,
  { runs, outcomes }: { runs: number; outcomes: string[] },
  check: (input: Input) => string | Promise<string>,
): Promise<void> {
  const [seed, scale] = [Number(FUZZ_SEED || 1), Number(FUZZ_SCALE || 1)];
  if (!Number.isInteger(seed)) throw new Error("FUZZ_SEED must be a whole number, such as 7");
  if (!(scale >= 1)) throw new Error("FUZZ_SCALE must be a number from 1 up, such as 20");
  const counts: Record<string, number> = {};
  const property = fc.asyncProperty(inputs, async (input) => {
    const outcome = await check(input);
    counts[outcome] = (counts[outcome] ?? 0) + 1;
  });
  await fc.assert(property, {
    seed,
    numRuns: Math.round(runs * scale),
    timeout: HANG_MS,
    includeErrorInReport: true,
  });
  if (FUZZ_SCALE) console.log(JSON.stringify(counts));
  expect(Object.keys(counts)).toEqual(expect.arrayContaining(outcomes));
}

const ODD_TEXTS = [
  ...["", " ", "\n", "\r", "\t", "\0", "\\", '"', "'", "%", "/", "a", "0", "-1"],
  ...["\ud800", "\udfff", "\ufeff", "\u2028", "\u00a0", "é", "😀"],
  ...["__proto__", "constructor", "toString", "toJSON", "then", "length"],
  ...["\udead\uf8ffnumber:1", "\udead\uf8ffstring:", "\uf8fftoolyard-integer:12345678901234567890"],
];

const ODD_VALUES = [
  ...["null", "true", "false", "0", "-0", "-1", "1.5", "1e21", "1e999", "-1e999", "1e-999", "4294967296"],
  ...["9007199254740993", "-123456789012345678901234567890", "9".repeat(400)],
  ...["[]", "{}", "[null]", "[[]]", "[{}]", '{"__proto__":{"polluted":true}}', '{"toString":0,"valueOf":0}'],
  ...[30, 190, 201, 5000].flatMap((depth) => [
    `${"[".repeat(depth)}${"]".repeat(depth)}`,
    `${'{"a":'.repeat(depth)}0${"}".repeat(depth)}`,
  ]),
];

/** Short text made of odd characters and the `pieces` of some syntax, or a long run of it. */
export function oddText(pieces: string[] = []): fc.Arbitrary<string> {
  const piece = fc.oneof(fc.constantFrom(...ODD_TEXTS), fc.constantFrom("", ...pieces));
  const short = fc.array(piece, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(""));
  const long = fc.tuple(short, fc.constantFrom(2, 70, 300, 3000)).map(([text, times]) => text.repeat(times));
  return fc.oneof({ weight: 3, arbitrary: piece }, { weight: 3, arbitrary: short }, long);
}

/** One of the texts with up to three stretches replaced, and at times cut short. */
export function damaged(texts: fc.Arbitrary<string>, pieces: string[] = []): fc.Arbitrary<string> {
  const edit = fc.tuple(anywhere, fc.constantFrom(0, 0, 0, 1, 1, 4, 20, 1e9), oddText(pieces));
  return fc.tuple(texts, fc.array(edit, { minLength: 1, maxLength: 3 })).map(([text, edits]) =>
    edits.reduce((edited, [place, length, inserted]) => {
      const at = place % (edited.length + 1);
      return edited.slice(0, at) + inserted + edited.slice(at + length);
    }, text),
  );
}

const anywhere = fc.noBias(fc.nat(1_000_000));

type Holder = Record<string, unknown>;

function placesIn(holder: Holder): [holder: Holder, key: string][] {
  return Object.entries(holder).flatMap(([key, value]) => [
    [holder, key] as [Holder, string],
    ...(typeof value === "object" && value !== null ? placesIn(value as Holder) : []),
  ]);
}

/** The JSON text of a sample with up to three members replaced, removed or added. Some are then damaged. */
export function mutatedJson(samples: unknown[], pieces: string[] = []): fc.Arbitrary<string> {
  const parts = placesIn({ samples });
  const keys = fc.oneof(fc.constantFrom(...parts.map(([, key]) => key)), oddText());
  const values = fc.oneof(
    fc.constantFrom(...ODD_VALUES),
    fc.constantFrom(...parts.map(([holder, key]) => JSON.stringify(holder[key]))),
    oddText(pieces).map((text) => JSON.stringify(text)),
  );
  const edit = fc.record({
    place: anywhere,
    newKey: fc.option(keys, { freq: 2 }),
    value: fc.option(values, { freq: 6 }),
  });
  const whole = fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 3 }))
    .map(([sample, edits]) => {
      const top = { sample: structuredClone(sample) };
      // JSON.stringify cannot write every value, so each goes in as its number, to be replaced in the text.
      for (const [index, { place, newKey, value }] of edits.entries()) {
        const places = placesIn(top);
        const [holder, key] = places[place % places.length] ?? [top, "sample"];
        const member = {
          value: value === null ? undefined : `<${index}>`,
          enumerable: true,
          configurable: true,
        };
        Object.defineProperty(holder, Array.isArray(holder) ? key : (newKey ?? key), member);
      }
      return (JSON.stringify(top.sample) ?? "").replace(/"<(\d)>"/g, (_, index) => edits[index]?.value ?? "");
    });
  return fc.oneof({ weight: 5, arbitrary: whole }, damaged(whole, [..."{}[]:,", "1e", "\\u", ...pieces]));
}

/** Positions at which `cut` splits a buffer. */
export const cuts = fc.array(anywhere, { maxLength: 4 });

export function cut(bytes: Buffer, places: number[]): Buffer[] {
  const ends = [...places.map((place) => place % (bytes.length + 1)), bytes.length].sort((a, b) => a - b);
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}
