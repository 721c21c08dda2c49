import { type JsonObject, stringifyJson } from "@toolyard/base";
import { textsIn } from "@toolyard/mcp";
import { printRaw, printStderr } from "./print.ts";

/** A tool's result as text: on stdout, or on stderr if it failed. */
export function printResult(result: JsonObject): void {
  const { structuredContent, isError } = result;
  const texts = textsIn(result, "; --json prints it whole");
  if (texts.length === 0 && structuredContent !== undefined) texts.push(stringifyJson(structuredContent, 2));
  if (texts.length === 0 && isError) texts.push("The tool failed, and gave no reason.");
  for (const text of texts) (isError ? printStderr : printRaw)(text);
}
