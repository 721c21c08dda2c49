import { parsePayload } from "@toolyard/base";
import { expect, test } from "vitest";
import { checkParamHeaders, paramHeaders } from "./index.ts";

const SCHEMA = { properties: { n: { "x-mcp-header": "N" } } };

test.each([
  ["42", "42"],
  ["12345678901234567890", "12345678901234567890"],
  ["-9007199254740993", "-9007199254740993"],
  ["42.0", "42"],
  ["1e21", "1e+21"],
  ["0.0000001", "1e-7"],
])("the argument %s is mirrored as %s, and as nothing else", (literal, header) => {
  const args = parsePayload(`{"n":${literal}}`);
  expect(paramHeaders(SCHEMA, args)).toEqual({ "mcp-param-n": header });
  expect(() => checkParamHeaders(SCHEMA, args, { "mcp-param-n": header })).not.toThrow();
  expect(() => checkParamHeaders(SCHEMA, args, { "mcp-param-n": `${header}0` })).toThrow("does not match");
});
