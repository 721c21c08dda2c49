import { Failure, RpcError } from "@toolyard/base";
import { expect, test } from "vitest";
import { failureReasonOf } from "./audit-texts.ts";
import { failed } from "./outcome.ts";

test("a failure's reason holds no secret and no result, and a server's words only where arguments are recorded", () => {
  const rejected = failed(new RpcError({ code: -32602, message: "No file a.txt for my own value" }));
  const reasonOf = (outcome, recordsArguments = false) =>
    failureReasonOf(outcome, ["my own value"], recordsArguments);

  expect(reasonOf(failed(new Failure("unavailable", "It refused my own value.")))).toBe(
    "It refused ********.",
  );
  expect(reasonOf(rejected)).toBe("The server answered with JSON-RPC error -32602.");
  expect(reasonOf(rejected, true)).toContain("No file a.txt for ********");
  expect(reasonOf(failed(new Error("/internal/path")))).not.toContain("/internal/path");
  expect(reasonOf({ type: "result", result: { isError: true } })).toBeUndefined();
});
