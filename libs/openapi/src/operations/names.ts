import { hash } from "node:crypto";
import type { Location, Operation } from "../model/operation.ts";

/** When parameters share a name, the first of these keeps it. */
export const LOCATIONS: Location[] = ["path", "query", "querystring", "header", "cookie"];
const MAX_ARGUMENT_LENGTH = 64;

/** The `operationId` in the characters that every client takes, or else the method and the path. */
export function toolNameOf(operationId: string, method: string, path: string): string {
  return joinWords(operationId, /[^\w-]+/) || joinWords(`${method.toLowerCase()} ${path}`, /[^\w-]+/);
}

/** Every operation that shares its name gets a suffix, so no name depends on the description's order. */
export function separateNames(operations: Operation[]): void {
  const counts = new Map<string, number>();
  for (const { tool } of operations) counts.set(tool.name, (counts.get(tool.name) ?? 0) + 1);
  for (const { tool, method, path } of operations)
    if (counts.get(tool.name) !== 1) tool.name += `_${hash("sha256", `${method} ${path}`).slice(0, 6)}`;
}

/** A parameter's own name, in the characters that providers take. One that is taken gets its location in front. */
export function argumentNameOf(name: string, location: Location, taken: Set<string>): string {
  let argument = joinWords(name, /[^\w.-]+/).slice(0, MAX_ARGUMENT_LENGTH) || location;
  while (taken.has(argument)) argument = `${location}_${argument}`;
  taken.add(argument);
  return argument;
}

function joinWords(text: string, separator: RegExp): string {
  return text.normalize("NFKC").split(separator).filter(Boolean).join("_");
}
