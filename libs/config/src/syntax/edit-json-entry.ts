import { type JsonObject, objectOf } from "@toolyard/base";
import { fileError } from "../errors/problem.ts";
import { removeMember, setMember, withEmptyObject } from "./edit-json.ts";
import { entryValue } from "./entry-value.ts";
import { memberOf } from "./json-tree.ts";
import { parseJson } from "./parse-json.ts";

/** Gives the entry as it should be, or `undefined` to remove it. */
export type ChangeEntry = (entry: JsonObject) => JsonObject | undefined;

/** Changes the entry `name` under the top-level `key` of a JSON file, and leaves the rest of its text as it is. */
export function editJsonEntry(
  text: string,
  file: string,
  [key, name]: [string, string],
  change: ChangeEntry,
): string {
  const root = parseJson(text, file);
  const block = memberOf(root, key)?.value;
  if (root && root.type !== "object") throw fileError(file, undefined, "must hold one object, in { }");
  if (block && block.type !== "object" && block.type !== "null")
    throw fileError(file, undefined, `"${key}" must be an object, in { }`);
  const current = memberOf(block, name)?.value;
  const entry = change(objectOf(current && entryValue(current, text)));
  if (!entry) return block && current ? removeMember(text, block.offset, name) : text;
  if (!root) return editJsonEntry(withEmptyObject(text), file, [key, name], change);
  if (block?.type === "object") return setMember(text, block.offset, name, entry);
  return setMember(text, root.offset, key, { [name]: entry });
}
