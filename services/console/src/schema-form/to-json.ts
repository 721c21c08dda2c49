import { type Draft, treeOf } from "./draft.ts";
import { type Field, limitOf } from "./field.ts";

/** A double holds no more digits before its point than this. */
const MAX_DIGITS = 309;
/** A schema may require itself, so required objects are opened unasked only this deep. */
export const MAX_DEPTH = 4;
const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/** Why fields cannot be sent, by their paths. */
export type Problems = ReadonlyMap<string, string>;

/** Holds the JSON text, unless there are problems. */
export interface Conversion {
  json?: string;
  problems: Problems;
}

/** The path of a property or a row inside the field at `parent`. */
export function pathOf(parent: string, step: string | number): string {
  return `${parent}_${encodeURIComponent(step).replaceAll("_", "%5F")}`;
}

/**
 * The one place where what was typed becomes JSON. The result is text, so no number passes through a double.
 * What cannot be converted is always a problem. So is breaking the schema's rules, unless `obeysRules` is false.
 */
export function toJson(root: Field, whole: Draft | undefined, rootPath = "", obeysRules = true): Conversion {
  const problems = new Map<string, string>();
  function checkRule(path: string, broken: string | undefined): void {
    if (broken && obeysRules) problems.set(path, broken);
  }

  /** Gives nothing for a field that is left out. */
  function convert(
    field: Field,
    draft: Draft | undefined,
    path: string,
    isRequired: boolean,
  ): string | undefined {
    let json: string | undefined;
    try {
      const depth = path.slice(rootPath.length).split("_").length - 1;
      json = jsonOf(
        field,
        draft ?? (isRequired && depth < MAX_DEPTH ? emptyDraftOf(field) : undefined),
        path,
      );
    } catch (error) {
      problems.set(path, error instanceof Error ? error.message : String(error));
      return undefined;
    }
    if (json === undefined && isRequired) checkRule(path, "This is required.");
    return json;
  }

  function convertRow(field: Field, draft: Draft | undefined, path: string): string | undefined {
    const json = convert(field, draft, path, true);
    if (json === undefined && (!problems.has(path) || problems.get(path) === "This is required."))
      problems.set(path, "Fill this in, or remove it.");
    return json;
  }

  function jsonOf(field: Field, draft: Draft | undefined, path: string): string | undefined {
    if (!draft) return undefined;
    if (draft.type === "json") return draft.text.trim() ? checkedJson(draft.text) : undefined;
    if (draft.type === "text" && field.type === "text") {
      if (draft.text) checkRule(path, sizeProblem(field, [...draft.text].length, "Length", "characters"));
      return draft.text ? JSON.stringify(draft.text) : undefined;
    }
    if (draft.type === "text") {
      const json = draft.text.trim() ? numberJson(draft.text.trim(), field.type === "integer") : undefined;
      if (json) checkRule(path, rangeProblem(field, Number(json)));
      return json;
    }
    if (draft.type === "list" && field.type === "list") {
      checkRule(path, sizeProblem(field, draft.items.length, "Items", "items"));
      return `[${draft.items.map((row, index) => convertRow(field.item(), row.draft, pathOf(path, index))).join(",")}]`;
    }
    if (draft.type !== "object" || field.type !== "object")
      throw new Error("The schema has changed. Clear this.");

    const members = new Map<string, string | undefined>();
    for (const { name, isRequired, field: inner } of field.properties) {
      const value = draft.values.get(name);
      members.set(
        name,
        value || isRequired ? convert(inner(), value, pathOf(path, name), isRequired) : undefined,
      );
    }
    for (const [index, { name, draft: value }] of draft.others.entries()) {
      const at = pathOf(`${path}+`, index);
      const json = field.other && convertRow(field.other(), value, at);
      if (name === "" || members.has(name))
        problems.set(pathOf(at, "name"), name ? "This name is taken." : "Give it a name.");
      else members.set(name, json);
    }
    return `{${[...members].flatMap(([name, json]) => (json ? `${JSON.stringify(name)}:${json}` : [])).join(",")}}`;
  }

  const json = convert(root, whole, rootPath, true) ?? "{}";
  return problems.size === 0 ? { json, problems } : { problems };
}

/** What a required list or object holds before anything is added. */
export function emptyDraftOf(field: Field): Draft | undefined {
  if (field.type === "list") return { type: "list", items: [] };
  return field.type === "object" ? { type: "object", values: new Map(), others: [] } : undefined;
}

function checkedJson(text: string): string {
  treeOf(text);
  return text.trim();
}

/** Keeps the digits as they were typed, and mends only what JSON forbids, such as `+1` and `.5`. */
function numberJson(text: string, isInteger: boolean): string {
  const [, given = "", whole = "", fraction = "", exponent] = NUMBER.exec(text) ?? [];
  if (!whole && !fraction)
    throw new Error("This must be a number, such as -0.5 or 1200, with no separators.");
  const sign = given.replace("+", "");
  const trimmed = (digits: string): string => digits.replace(/^0+/, "") || "0";
  if (!isInteger)
    return `${sign}${trimmed(whole)}${fraction && `.${fraction}`}${exponent ? `e${exponent}` : ""}`;

  // Servers that want an integer refuse 1e5 and 1.0, so it is written out.
  const digits = whole + fraction;
  const point = Math.max(whole.length + Number(exponent ?? 0), 0);
  if (exponent && point > MAX_DIGITS) throw new Error("This number is too large.");
  if (/[1-9]/.test(digits.slice(point))) throw new Error("This must be a whole number.");
  const written = trimmed(digits.slice(0, point).padEnd(point, "0"));
  return written === "0" ? written : sign + written;
}

function rangeProblem(field: Field, value: number): string | undefined {
  const limit = (keyword: string): number => limitOf(field, keyword);
  if (value < limit("minimum")) return `This must be at least ${limit("minimum")}.`;
  if (value > limit("maximum")) return `This must be at most ${limit("maximum")}.`;
  if (value <= limit("exclusiveMinimum")) return `This must be more than ${limit("exclusiveMinimum")}.`;
  return value >= limit("exclusiveMaximum")
    ? `This must be less than ${limit("exclusiveMaximum")}.`
    : undefined;
}

function sizeProblem(
  field: Field,
  size: number,
  keyword: "Length" | "Items",
  unit: string,
): string | undefined {
  const [least, most] = [limitOf(field, `min${keyword}`), limitOf(field, `max${keyword}`)];
  if (size < least) return `The fewest ${unit} allowed here is ${least}.`;
  return size > most ? `The most ${unit} allowed here is ${most}.` : undefined;
}
