import type { Inputs } from "./inputs.ts";
import type { Argument } from "./server-json.ts";

/** An argument as words of a command line: none, a value, or a flag and its value. */
export function wordsOf(argument: Argument, position: number, inputs: Inputs): string[] {
  if (argument.type === "positional") {
    const text = inputs.textOf(argument.valueHint || `argument_${position + 1}`, argument);
    return text === undefined ? [] : [text];
  }
  const text = inputs.textOf(argument.name, argument);
  return text === undefined ? [] : [inputs.checked(argument.name), text];
}
