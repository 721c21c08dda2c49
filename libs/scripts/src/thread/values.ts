import { Validator } from "@cfworker/json-schema";
import {
  type JsonObject,
  objectOf,
  parseWithExactIntegers,
  stringOf,
  truncate,
  unmarkJson,
} from "@toolyard/base";
import type { ScriptTask, ToolReply } from "../messages.ts";

const MAX_ERROR_LENGTH = 2000;

export type Settlement = { value: unknown } | { error: { message: string; code: string } };

/** What a call gives its script. With `isWhole` that is the MCP result, even one that reports an error. */
export function settlementOf(reply: ToolReply, isWhole: boolean): Settlement {
  if (!("result" in reply)) return { error: reply };
  const result = objectOf(parseBytes(reply.result));
  if (isWhole) return { value: result };
  if (result.isError) {
    const message = truncate(textOf(result), MAX_ERROR_LENGTH) || "The tool reported an error.";
    return { error: { message, code: "tool_error" } };
  }
  if (result.structuredContent !== undefined) return { value: result.structuredContent };
  const text = textOf(result);
  if (
    !text &&
    [result.content]
      .flat()
      .some((block) => objectOf(block).data !== undefined || objectOf(block).uri !== undefined)
  )
    return {
      error: {
        message: "The call ran, and its result has no text. Use call() to get all of it.",
        code: "not_text",
      },
    };
  try {
    const value = parseWithExactIntegers(text);
    // Text such as the version 1.10 would lose a digit as a number.
    return { value: typeof value === "number" && String(value) !== text.trim() ? text : value };
  } catch {
    return { value: text };
  }
}

/** A saved script's arguments, with the defaults of their schema. It throws if they do not meet that schema. */
export function argumentsOf({ input }: ScriptTask): JsonObject {
  if (!input) return {};
  const schema = JSON.parse(input.schema);
  const defaults = Object.entries(objectOf(schema.properties)).map(([name, of]) => [
    name,
    objectOf(of).default,
  ]);
  const args = { ...Object.fromEntries(defaults), ...objectOf(parseBytes(input.json)) };
  const { errors } = new Validator(schema, "2020-12").validate(JSON.parse(unmarkJson(JSON.stringify(args))));
  // The errors go from the outermost value to the one at fault.
  const fault = errors.findLast(({ keyword }) => keyword !== "false");
  if (!fault) return args;
  throw new Error(`The arguments are not valid at ${fault.instanceLocation}: ${fault.error}`);
}

function parseBytes(bytes: Uint8Array): unknown {
  return parseWithExactIntegers(new TextDecoder().decode(bytes));
}

function textOf({ content }: JsonObject): string {
  const blocks = [content].flat().map(objectOf);
  return blocks.flatMap(({ text, resource }) => stringOf(text ?? objectOf(resource).text) || []).join("\n");
}
