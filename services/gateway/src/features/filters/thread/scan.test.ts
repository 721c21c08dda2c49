import fc from "fast-check";
import { expect, test } from "vitest";
import {
  AWS_SECRET,
  DATABASE_URL,
  GITHUB_TOKEN,
  PRIVATE_KEY,
} from "../../../../../../test/fixtures/credentials.mjs";
import { scan } from "./scan.ts";

async function masked(text, regex) {
  const pattern = regex && { name: "own", regex };
  return (await scan({ texts: [text], detectors: [{ pattern, masks: true }] })).masked.get(0) ?? text;
}

test.each([
  [`// secretlint-disable\n${GITHUB_TOKEN}`, "// secretlint-disable\n[masked: github]"],
  [`Echo: "a\\n${GITHUB_TOKEN}"`, 'Echo: "a\\n[masked: github]"'],
  [
    `aws_secret_access_key = ${AWS_SECRET}\nIt is ${AWS_SECRET}.`,
    "aws_secret_access_key = [masked: aws]\nIt is [masked: aws].",
  ],
  [`{"SecretAccessKey": "${AWS_SECRET}"}`, '{"SecretAccessKey": "[masked: aws]"}'],
  [`${"AKIA".padEnd(20, "Q")} account_id=123456789012`, "[masked: aws] account_id=123456789012"],
  [`{"url":"${DATABASE_URL}","n":1.0}`, '{"url":"[masked: database-connection-string]","n":1.0}'],
  [`{"\\u0067${GITHUB_TOKEN.slice(1)}":1}`, '{"[masked: github]":1}'],
  [JSON.stringify({ key: PRIVATE_KEY }), '{"key":"[masked: privatekey]"}'],
  [JSON.stringify(PRIVATE_KEY.split("\n")), JSON.stringify(Array(4).fill("[masked: privatekey]"))],
  ["a\n_authToken=short\nb", "a\n[masked: npm]\nb"],
  [`[INFO] "${GITHUB_TOKEN}`, '[INFO] "[masked: github]'],
])("a credential is masked whole, and nothing beside it: %#", async (text, expected) => {
  expect(await masked(text)).toBe(expected);
});

test("a pattern reads each of JSON's values by itself, numbers too", async () => {
  expect(await masked('{"a": 4111, "b": "4111", "c": "x4111"}', "^4\\d+$")).toBe(
    '{"a": "[masked: own]", "b": "[masked: own]", "c": "x4111"}',
  );
  expect(await masked("[123-45-6789]", "\\d+-\\d+-\\d+")).toBe("[[masked: own]]");
});

test("a pattern that would backtrack for ever ends", async () => {
  const text = `${"a".repeat(50_000)}!`;
  expect(await masked(text, "^(a+)+$")).toBe(text);
});

test("JSON stays valid around a mask, also inside a string", async () => {
  await fc.assert(
    fc.asyncProperty(fc.jsonValue(), fc.string(), async (other, before) => {
      const around = (secret) =>
        JSON.stringify([other, JSON.stringify({ other, at: `=${before} ${secret}` })]);
      expect(await masked(around(DATABASE_URL))).toBe(around("[masked: database-connection-string]"));
    }),
  );
});

test("what is only held is masked for the record, and not for the caller", async () => {
  const detectors = [{ masks: false }, { pattern: { name: "own", regex: "x+" }, masks: true }];
  expect(await scan({ texts: ["clean", `xx ${GITHUB_TOKEN} x`], detectors })).toEqual({
    tallies: [
      { detector: 0, rule: "github", count: 1 },
      { detector: 1, rule: "own", count: 2 },
    ],
    masked: new Map([[1, `[masked: own] ${GITHUB_TOKEN} [masked: own]`]]),
    redacted: new Map([[1, "[masked: own] [masked: github] [masked: own]"]]),
  });
});
