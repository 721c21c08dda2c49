import { isObject, mapValues, stringOf } from "@toolyard/base";
import { URL_KEYS } from "../schema/server-schema.ts";

/** A server's entry as it is written, before it is checked. */
export type Entry = Record<string, unknown>;

export type TextPath = [key: string, ...rest: Array<string | number>];

const TEXT_KEYS = [
  "command",
  "args",
  "env",
  "envFile",
  "cwd",
  "sandbox",
  "headers",
  "query",
  "openapi",
  ...URL_KEYS,
];
const SHELL = /(?:^|[/\\])(?:(?:ba|da|z|k|fi)?sh|pwsh|powershell)(?:\.exe)?$/i;

/** Changes each text of an entry in which variables work. */
export function mapTexts(entry: Entry, change: (text: string, path: TextPath) => string): Entry {
  function visit(value: unknown, path: TextPath): unknown {
    if (typeof value === "string") return change(value, path);
    if (path.length > 2) return value;
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]));
    return isObject(value) ? mapValues(value, (item, key) => visit(item, [...path, key])) : value;
  }
  return mapValues(entry, (value, key) => (TEXT_KEYS.includes(key) ? visit(value, [key]) : value));
}

export function textsOf(entry: Entry): Array<{ path: TextPath; text: string }> {
  const texts: Array<{ path: TextPath; text: string }> = [];
  mapTexts(entry, (text, path) => {
    texts.push({ path, text });
    return text;
  });
  return texts;
}

/** Whether the text is the script of `sh -c`, in which `$` has the shell's meanings. */
export function isShellScript({ command, args }: Entry, [key, index]: TextPath): boolean {
  if (key !== "args" || !Array.isArray(args) || typeof index !== "number") return false;
  if (!/^-(?:[a-z]*c|command)$/i.test(stringOf(args[index - 1]))) return false;
  return [command, ...args.slice(0, index)].some((word) => SHELL.test(stringOf(word)));
}

export function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

/** The texts in a list. Anything else has none. */
export function textsIn(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

export function without(entry: Entry, ...keys: string[]): Entry {
  return Object.fromEntries(Object.entries(entry).filter(([key]) => !keys.includes(key)));
}
