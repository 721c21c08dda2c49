import { bounded, Failure, isFailure, type JsonObject, messageOf, sizeOf, stringOf } from "@toolyard/base";
import { failedResult, parseArguments, textResult } from "@toolyard/mcp";
import { type Call, targetOf } from "../../core/calls/call.ts";
import { blocksOf, budgetOf, textOf, tokensOf } from "./budget.ts";
import type { KeptResults } from "./kept-results.ts";
import { readInThread } from "./read-in-thread.ts";
import { ResultArguments } from "./result-tool.ts";

/** Keeps a result, and gives its shape, its beginning and a handle in its place. Images and links pass. */
export async function summariseResult(
  kept: KeptResults,
  call: Call,
  whole: JsonObject,
  budget: number,
): Promise<JsonObject> {
  call.caller.memory?.keepResult(sizeOf(whole));
  const { structuredContent, ...rest } = whole;
  const blocks = blocksOf(whole);
  const texts = blocks.filter((block) => textOf(block) !== undefined);
  // A script's value and its logs are two documents. The longer is kept, and the other is cut.
  const lengthOf = (block: unknown): number => stringOf(textOf(block)).length;
  const content = call.isRunningHere
    ? texts.toSorted((a, b) => lengthOf(b) - lengthOf(a)).slice(0, 1)
    : texts;
  const { text, repeatsText } = await readInThread(call, { content, structuredContent }, budget);
  // The call has run, so a store that is full or failing must not turn it into a failure.
  const where = await kept
    .keep(call, repeatsText ? { content } : { content, structuredContent }, budget)
    .then(
      (handle) =>
        `It is kept for an hour. Read, search or select from it with tool_result, and the handle ${handle}`,
      (error) => `The call ran, but the rest could not be kept. ${messageOf(error)}`,
    );
  const summary = `The result has about ${tokensOf(whole)} tokens, which is over the budget of ${budget}. ${where}\n${text}`;
  const shown = blocks.flatMap((block) => {
    if (block === content[0]) return { type: "text", text: summary };
    if (textOf(block) === undefined) return [block];
    return content.includes(block) ? [] : { type: "text", text: bounded(stringOf(textOf(block)), budget) };
  });
  return { ...rest, content: content.length > 0 ? shown : [{ type: "text", text: summary }, ...shown] };
}

/** Answers a call of `tool_result`. A script that gives only the handle gets the whole result. */
export async function readResult(kept: KeptResults, call: Call): Promise<JsonObject> {
  try {
    const { handle, ...query } = parseArguments(ResultArguments, targetOf(call).params.arguments ?? {});
    const { result, budget } = await kept.read(call, handle);
    if (call.script && Object.keys(query).length === 0) return result;
    call.caller.memory?.reserve(sizeOf(result));
    const { text, isError } = await readInThread(call, result, Math.min(budget, budgetOf(call.view)), query);
    return isError ? failedResult(new Failure("invalid", text)) : textResult(text);
  } catch (error) {
    // A wrong handle is a wrong argument, which the model should see and correct.
    if (error instanceof Failure && isFailure(error, "invalid", "not_found")) return failedResult(error);
    throw error;
  }
}
