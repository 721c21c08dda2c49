import { hash } from "node:crypto";
import { join } from "node:path";

/** The folder that `${TOOLYARD_USER_DIR}` names. Discovery is for no person, and has one of its own. */
export function userDirOf(dataDir: string, person: string | undefined, server: string): string {
  return join(dataDir, "users", person === undefined ? ".discovery" : folderName(person), folderName(server));
}

/** No two texts get the same name, even where the file system ignores case. */
function folderName(text: string): string {
  if (/^[a-z\d_-]{1,100}$/.test(text)) return text;
  const digest = hash("sha256", text, "hex").slice(0, 32);
  return `${text.replace(/[^\w-]/g, "_").slice(0, 64)}.${digest}`;
}
