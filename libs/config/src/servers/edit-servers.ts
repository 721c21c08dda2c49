import { mkdir, readlink, realpath } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { parseDocument } from "../dialects/servers-document.ts";
import { accessError, readText } from "../files/read-text.ts";
import { replaceFile } from "../files/replace-file.ts";
import { lineEndOf, removeMember, setMember } from "../syntax/edit-json.ts";
import { memberOf } from "../syntax/json-tree.ts";

/** Adds or replaces an entry, and leaves the rest of the file as it is. The caller holds the lock. */
export async function setServer(file: string, name: string, definition: unknown): Promise<void> {
  const text = await readText(file);
  // Drops what JSON cannot hold, such as a key whose value is undefined.
  const json: unknown = JSON.parse(JSON.stringify(definition ?? null));
  await save(file, withServer(text ?? "", file, name, json));
}

/** Resolves to false if there was no such entry. The caller holds the lock. */
export async function removeServer(file: string, name: string): Promise<boolean> {
  const text = await readText(file);
  if (text === undefined) return false;
  const { blocks } = parseDocument(text, file);
  const edited = blocks.reduceRight((result, block) => removeMember(result, block.offset, name), text);
  if (edited === text) return false;
  await save(file, edited);
  return true;
}

function withServer(text: string, file: string, name: string, definition: unknown): string {
  const { root, blocks } = parseDocument(text, file);
  if (!root) {
    const eol = lineEndOf(text);
    const separator = text.trim() === "" || text.endsWith(eol) ? "" : eol;
    return withServer(`${text}${separator}{}${eol}`, file, name, definition);
  }
  const block = blocks.findLast((candidate) => memberOf(candidate, name)) ?? blocks[0];
  const edited = block
    ? setMember(text, block.offset, name, definition)
    : setMember(text, root.offset, "mcpServers", { [name]: definition });
  // Never write a file that could not be read back.
  parseDocument(edited, file);
  return edited;
}

async function save(file: string, text: string): Promise<void> {
  try {
    const target = await linkTarget(file);
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    await replaceFile(target, text, 0o600);
  } catch (error) {
    throw accessError(file, "write the file", error);
  }
}

/** Follows symbolic links, even dangling ones, so that saving does not replace the link. */
async function linkTarget(file: string): Promise<string> {
  const link = await readlink(file).catch(() => undefined);
  return link === undefined ? file : linkTarget(resolve(await realpath(dirname(file)), link));
}
