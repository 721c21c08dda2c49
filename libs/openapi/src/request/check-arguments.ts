import { createContext, Script } from "node:vm";
import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { type JsonObject, objectOf, stringifyJson, truncate } from "@toolyard/base";
import type { Tool } from "../model/operation.ts";
import { InvalidArguments } from "./invalid-arguments.ts";

/** A description's pattern can take for ever to match. After this long, the check is left to the API. */
const MAX_CHECK_MS = 40;
/** Arguments this short are checked quickly, unless the schema has a pattern. */
const SHORT_ARGUMENTS = 8192;
const MAX_PROBLEMS = 10;
/** Errors of these keywords only say that there are errors further in. */
const SUMMARIES = ["properties", "items", "additionalProperties"];

const timed = { script: new Script("check()"), context: createContext() };

/** Throws unless the arguments fit the tool's schema. */
export function checkArguments({ inputSchema }: Tool, args: JsonObject): void {
  const known = Object.keys(inputSchema.properties);
  const unknown = Object.keys(args).filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    const hint = known.includes("body") ? ' The fields of the request go inside "body".' : "";
    const names = truncate(unknown.join(", "), 500);
    throw new InvalidArguments(`Unknown arguments: ${names}. It takes ${known.join(", ") || "none"}.${hint}`);
  }
  // A format only describes a value, and APIs take more than their formats say.
  const schema = JSON.stringify(inputSchema, (key, value) =>
    key === "format" && typeof value === "string" ? undefined : value,
  );
  const text = stringifyJson(args);
  const check = (): OutputUnit[] =>
    new Validator(JSON.parse(schema), "2020-12", false).validate(JSON.parse(text)).errors;
  const errors = text.length < SHORT_ARGUMENTS && !schema.includes('"pattern"') ? check() : withinTime(check);
  const problems = new Set(errors.filter(isWorthTelling).map(describe));
  if (errors.length > 0) throw new InvalidArguments([...problems].slice(0, MAX_PROBLEMS).join("\n"));
}

function withinTime(check: () => OutputUnit[]): OutputUnit[] {
  timed.context.check = check;
  try {
    return timed.script.runInContext(timed.context, { timeout: MAX_CHECK_MS });
  } catch (error) {
    if (objectOf(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return [];
    throw error;
  } finally {
    timed.context.check = undefined;
  }
}

/** The validator also reports a known property as an additional one, when its own schema has refused it. */
function isWorthTelling(
  { keyword, instanceLocation }: OutputUnit,
  _index: number,
  all: OutputUnit[],
): boolean {
  if (keyword !== "false") return !SUMMARIES.includes(keyword);
  return !all.some(
    (other) => other.keyword !== "false" && `${other.instanceLocation}/`.startsWith(`${instanceLocation}/`),
  );
}

function describe({ instanceLocation, keyword, error }: OutputUnit): string {
  const path = decodeURI(instanceLocation).split("/").slice(1).join(".") || "arguments";
  return truncate(`${path}: ${keyword === "false" ? "There is no such field." : error}`, 1000);
}
