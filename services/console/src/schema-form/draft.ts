import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Field } from "./field.ts";

/**
 * What has been typed into a field. It is only ever text, so nothing is rounded or reformatted while someone
 * types. A field that has been left alone has no draft.
 */
export type Draft =
  | { type: "text"; text: string }
  /** A choice, null, an empty value, or whatever the field's own control cannot hold. */
  | { type: "json"; text: string }
  | { type: "list"; items: Row[] }
  | { type: "object"; values: ReadonlyMap<string, Draft | undefined>; others: Row[] };

/** An item of a list, or an entry of a map with its name. */
export interface Row {
  id: number;
  name: string;
  draft?: Draft;
}

let rows = 0;

export function newRow(name = "", draft?: Draft): Row {
  return { id: ++rows, name, draft };
}

/** The syntax tree of strict JSON, which has each number's place in the text. Throws where it is not JSON. */
export function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { disallowComments: true });
  const [first] = errors;
  if (tree && !first) return tree;
  const reason = first
    ? printParseErrorCode(first.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase()
    : "it is empty";
  const line = text.slice(0, first?.offset).split("\n").length;
  const hint = /^\s*\p{L}|[“”']/u.test(text) ? ' Text goes in straight double quotes, as in "word".' : "";
  throw new Error(`This is not JSON: ${reason} on line ${line}.${hint}`);
}

/** The draft that shows some JSON in a field, and converts back to the same value. */
export function draftOf(field: Field, json: string, node = treeOf(json)): Draft {
  const source = json.slice(node.offset, node.offset + node.length);
  const asJson: Draft = { type: "json", text: source };
  const children = node.children ?? [];
  // A browser's text area turns a carriage return into a line feed.
  if (field.type === "text" && node.type === "string")
    return node.value === "" || node.value.includes("\r") ? asJson : { type: "text", text: node.value };
  if (field.type === "number" ? node.type === "number" : field.type === "integer" && /^-?\d+$/.test(source))
    return { type: "text", text: source };
  if (field.type === "list" && node.type === "array" && children.length > 0)
    return { type: "list", items: children.map((item) => newRow("", draftOf(field.item(), json, item))) };
  if (field.type !== "object" || node.type !== "object") return asJson;

  const values = new Map<string, Draft>();
  const others: Row[] = [];
  for (const [key, value] of children.map((member) => member.children ?? [])) {
    const listed = field.properties.find(({ name }) => name === key?.value);
    const inner = listed?.field() ?? field.other?.();
    if (!inner || values.has(key?.value)) return asJson;
    if (listed) values.set(listed.name, draftOf(inner, json, value));
    else others.push(newRow(key?.value, draftOf(inner, json, value)));
  }
  // A required list or object would otherwise be added, empty, to JSON that lacks it.
  for (const { name, isRequired, field: inner } of field.properties) {
    if (isRequired && !values.has(name) && ["list", "object"].includes(inner().type))
      values.set(name, { type: "json", text: "" });
  }
  return others.some(({ name }) => /^$|[\r\n]/.test(name)) ? asJson : { type: "object", values, others };
}
