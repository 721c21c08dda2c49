import { type JsonObject, truncate } from "@toolyard/base";
import type { ScriptEnd, ScriptError } from "@toolyard/scripts";

const MAX_LISTED_CALLS = 30;
const MAX_QUOTED_LENGTH = 200;
const ABSENT_GLOBAL =
  /^ReferenceError: (require|fetch|process|setTimeout|setInterval|Buffer|could not load module)/;

/** One call of a script, and how far it got. */
export interface CallRecord {
  name: string;
  line?: number;
  state:
    | "succeeded"
    | "reported an error"
    | "ran, but gave no result"
    | "was not run"
    | "may have had an effect";
}

/** What the script returned and logged. After an error, the model must also know what not to do again. */
export function scriptResult(
  code: string,
  { output, error, logs }: ScriptEnd,
  calls: CallRecord[],
): JsonObject {
  const returned =
    output ??
    `The script returned nothing${calls.length > 0 ? "" : ", and made no calls"}. To give a value, end it with return.`;
  const texts = [
    error ? `${describeError(code, error)}\n\n${describeCalls(calls)}` : returned,
    logs.length > 0 ? `Logs:\n${logs.join("\n")}` : undefined,
  ];
  const content = texts.flatMap((text) => (text === undefined ? [] : { type: "text", text }));
  return error ? { content, isError: true } : { content };
}

export function describeError(code: string, { message, line }: ScriptError): string {
  const lines = code.trimEnd().split("\n");
  // A bracket that is never closed is noticed just after the last line.
  const at = line && Math.min(line, lines.length);
  const hint = ABSENT_GLOBAL.test(message) ? ". A script has no modules, files, network or timers." : "";
  if (!at) return `The script failed. ${message}${hint}`;
  return `The script failed at line ${at}. ${message}${hint}\n${at} | ${truncate(lines[at - 1]?.trim() ?? "", MAX_QUOTED_LENGTH)}`;
}

/** Neighbouring calls that differ only in their arguments share a line. */
function describeCalls(calls: CallRecord[]): string {
  const groups: Array<{ text: string; first: number; last: number }> = [];
  for (const [index, { name, line, state }] of calls.entries()) {
    const text = `${name}${line ? `, line ${line}` : ""}: ${state}`;
    const previous = groups.at(-1);
    if (previous?.text === text) previous.last = index + 1;
    else groups.push({ text, first: index + 1, last: index + 1 });
  }
  if (groups.length === 0) return "It made no calls.";
  const listed = groups.map(({ text, first, last }) => `${first}${last > first ? `-${last}` : ""}. ${text}`);
  const extra = listed.length - MAX_LISTED_CALLS;
  if (extra > 0) listed.splice(MAX_LISTED_CALLS / 2, extra, "… The audit log has the calls in between.");
  return `Its calls, which are not undone:\n${listed.join("\n")}`;
}
