import { parseDocument } from "../dialects/servers-document.ts";
import { readText } from "../files/read-text.ts";
import { saveFile } from "../files/save-file.ts";
import { removeMember, setMember, withEmptyObject } from "../syntax/edit-json.ts";
import { memberOf } from "../syntax/json-tree.ts";

/** Adds or replaces an entry, and leaves the rest of the file as it is. The caller holds the lock. */
export async function setServer(file: string, name: string, definition: unknown): Promise<void> {
  const text = await readText(file);
  // Drops what JSON cannot hold, such as a key whose value is undefined.
  const json: unknown = JSON.parse(JSON.stringify(definition ?? null));
  await saveFile(file, withServer(text ?? "", file, name, json));
}

/** Resolves to false if there was no such entry. The caller holds the lock. */
export async function removeServer(file: string, name: string): Promise<boolean> {
  const text = await readText(file);
  if (text === undefined) return false;
  const { blocks } = parseDocument(text, file);
  const edited = blocks.reduceRight((result, block) => removeMember(result, block.offset, name), text);
  if (edited === text) return false;
  await saveFile(file, edited);
  return true;
}

function withServer(text: string, file: string, name: string, definition: unknown): string {
  const { root, blocks } = parseDocument(text, file);
  if (!root) return withServer(withEmptyObject(text), file, name, definition);
  const block = blocks.findLast((candidate) => memberOf(candidate, name)) ?? blocks[0];
  const edited = block
    ? setMember(text, block.offset, name, definition)
    : setMember(text, root.offset, "mcpServers", { [name]: definition });
  // Never write a file that could not be read back.
  parseDocument(edited, file);
  return edited;
}
