import { parseJson } from "@toolyard/base";
import { expect, test } from "vitest";
import { isMessage } from "./index.ts";

test.each([
  ['"id":1,"result":{}', true],
  ['"id":1,"result":{},"error":null', true],
  ['"id":1,"result":{},"error":{"code":-1}', true],
  ['"id":1,"result":null,"error":{"code":-1}', true],
  ['"id":1.5,"method":"ping"', true],
  ['"id":12345678901234567890,"method":"ping"', true],
  ['"id":1,"result":{},"error":"No."', false],
  ['"id":1,"result":{},"error":{"message":"No."}', false],
  ['"id":1,"error":{"code":1e999}', false],
  ['"id":1e999,"method":"ping"', true],
])("whether an envelope with %s is a message: %s", (members, expected) => {
  expect(isMessage(parseJson(`{"jsonrpc":"2.0",${members}}`))).toBe(expected);
});
