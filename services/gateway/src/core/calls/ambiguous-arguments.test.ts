import { parsePayload } from "@toolyard/base";
import { expect, test } from "vitest";
import { findAmbiguity } from "./ambiguous-arguments.ts";

const files = { type: "array", items: { type: "object", properties: { path: { type: "string" } } } };
const schema = {
  type: "object",
  properties: { owner: { type: "string" }, size: { type: ["integer", "null"] }, files, env: {} },
};

test.each([
  ['{"owner":"acme","size":1.0,"files":[{"path":"a"}],"other":1}', undefined],
  ['{"owner":null,"env":{"http_proxy":"a","HTTP_PROXY":"a"}}', undefined],
  ['{"owner":"acme","Owner":"other"}', "a key in args differs from another name only in case"],
  ['{"\u017Fize":1}', "a key in args differs from another name only in case"],
  ['{"files":[{"path":"a","PATH":"b"}]}', "a key in args.files[] differs from another name only in case"],
  ['{"owner":["other"]}', "args.owner is not of the type string"],
  ['{"size":"5"}', "args.size is not of the type number or null"],
])("%s: %s", (text, ambiguity) => {
  expect(findAmbiguity(parsePayload(text), schema)).toBe(ambiguity);
});
