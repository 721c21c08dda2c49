import type { Tool } from "@toolyard/gateway";
import { choicesOf, parametersOf, typesOf } from "./call/typed-values.ts";

const MAX_CHOICES_SHOWN = 8;

/** How to write a call of the tool for `mcp run`, and the first line of its description. */
export function usageOf({ name, description, inputSchema }: Tool): string {
  const required = Array.isArray(inputSchema.required) ? inputSchema.required : [];
  const parameters = [...parametersOf(inputSchema)].map(([key, schema]) => {
    const choices = choicesOf(schema, inputSchema);
    const isShort = choices.length > 0 && choices.length <= MAX_CHOICES_SHOWN;
    const values = isShort ? choices : [...typesOf(schema, inputSchema)];
    const usage = `${key}=<${values.join("|") || "any"}>`;
    return required.includes(key) ? usage : `[${usage}]`;
  });
  const [summary] = description?.trim().split(/\r?\n/) ?? [];
  return [name, ...parameters].join(" ") + (summary ? `\n  ${summary}` : "");
}
