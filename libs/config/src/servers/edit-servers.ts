import { parseDocument, type ServersDocument } from "../dialects/layout/servers-document.ts";
import { fileError } from "../errors/problem.ts";
import { readText } from "../files/read-text.ts";
import { saveFile } from "../files/save-file.ts";
import { removeMember, setMember, withEmptyObject } from "../syntax/edit-json.ts";
import { memberOf } from "../syntax/json-tree.ts";
import { isToml } from "../syntax/parse-config.ts";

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
  const { blocks } = parseEditable(text, file);
  const edited = blocks.reduceRight((result, block) => removeMember(result, block.offset, name), text);
  if (edited === text) return false;
  await saveFile(file, edited);
  return true;
}

function withServer(text: string, file: string, name: string, definition: unknown): string {
  const { root, blocks } = parseEditable(text, file);
  if (!root) return withServer(withEmptyObject(text), file, name, definition);
  const block = blocks.findLast((candidate) => memberOf(candidate, name)) ?? blocks[0];
  const edited = block
    ? setMember(text, block.offset, name, definition)
    : setMember(text, root.offset, "mcpServers", { [name]: definition });
  // Never write a file that could not be read back.
  parseDocument(edited, file);
  return edited;
}

function parseEditable(text: string, file: string): ServersDocument {
  const document = isToml(text, file) ? undefined : parseDocument(text, file);
  if (document && !document.foreign) return document;
  const fix = 'change it there, or copy its servers with "toolyard mcp import"';
  throw fileError(file, undefined, `is in another client's format, which Toolyard does not write; ${fix}`);
}
