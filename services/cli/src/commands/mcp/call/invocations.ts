import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { buffer } from "node:stream/consumers";
import { isObject, type JsonObject, messageOf, parsePayload } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import { UsageError } from "../../../output/exit.ts";
import { warn } from "../../../output/print.ts";
import { parametersOf, typedValue } from "./typed-values.ts";

/** One tool on the command line, with its arguments still as text. */
export interface Invocation {
  tool: string;
  object: JsonObject;
  texts: Map<string, string[]>;
}

/** A word is a JSON object, a `key=value`, or else the name of the next tool. */
export async function readInvocations(words: string[]): Promise<Invocation[]> {
  if (words.filter((word) => /^([^={]*=)?@-$/.test(word)).length > 1) {
    throw new UsageError("Standard input (@-) can be read only once.");
  }
  const invocations: Invocation[] = [];
  for (const word of words) {
    const isObjectWord = /^\s*[{[@]/.test(word);
    const equals = word.indexOf("=");
    const current = invocations.at(-1);
    if (!isObjectWord && equals === -1) {
      invocations.push({ tool: word, object: {}, texts: new Map() });
    } else if (!current) {
      throw new UsageError("Name the server, then the tool, then its arguments.");
    } else if (isObjectWord) {
      current.object = { ...current.object, ...readObject(await expand(word)) };
    } else {
      const key = word.slice(0, equals);
      current.texts.set(key, [...(current.texts.get(key) ?? []), await expand(word.slice(equals + 1))]);
    }
  }
  return invocations;
}

export function argumentsOf({ tool, object, texts }: Invocation, inputSchema: JsonObject): JsonObject {
  const parameters = parametersOf(inputSchema);
  const isOpen = inputSchema.additionalProperties ?? parameters.size === 0;
  const typed = [...texts].map(([key, values]) => {
    if (!parameters.has(key) && !isOpen) {
      warn(`${tool} names no parameter "${key}".${suggest(key, parameters.keys())}`);
    }
    const schema = parameters.get(key) ?? inputSchema.additionalProperties;
    return [key, typedValue(key, values, schema, inputSchema)];
  });
  return { ...object, ...Object.fromEntries(typed) };
}

/** `@file` is that file's text, `@-` is standard input, and `@@` is a plain `@`. */
async function expand(value: string): Promise<string> {
  if (!value.startsWith("@")) return value;
  const source = value.slice(1);
  if (source.startsWith("@")) return source;
  // A shell leaves ~ alone after an @.
  const path = source.replace(/^~(?=\/)/, homedir);
  const bytes = await (source === "-" ? buffer(process.stdin) : readFile(path)).catch((error) => {
    throw new UsageError(
      `Cannot read ${value}: ${messageOf(error)}. For a value that starts with @, write @${value}.`,
    );
  });
  if (!isUtf8(bytes)) throw new UsageError(`${value} is not UTF-8 text.`);
  return new TextDecoder().decode(bytes);
}

function readObject(text: string): JsonObject {
  let value: unknown;
  try {
    value = parsePayload(text);
  } catch (error) {
    throw new UsageError(`The arguments are not valid JSON: ${messageOf(error)}`);
  }
  if (isObject(value)) return value;
  throw new UsageError("The arguments must be one JSON object.");
}
