import { hash } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { Failure, messageOf } from "@toolyard/base";
import { removeTree } from "./remove-tree.ts";

/** The folder that `${TOOLYARD_USER_DIR}` names. Discovery is for no person, and has one of its own. */
export function userDirOf(dataDir: string, person: string | undefined, server: string): string {
  return join(dataDir, "users", person === undefined ? ".discovery" : folderName(person), folderName(server));
}

/** The ids of the users who have folders here. A user's id is its folder's name as it is. */
export async function peopleWithFolders(dataDir: string): Promise<string[]> {
  const names = await readdir(join(dataDir, "users")).catch((error) => {
    if (error.code !== "ENOENT") throw error;
    return [];
  });
  return names.filter((name) => folderName(name) === name);
}

/** Deletes a person's folders for every server, past or present. */
export async function removeUserDirs(dataDir: string, person: string): Promise<void> {
  const folder = join(dataDir, "users", folderName(person));
  try {
    await removeTree(folder);
  } catch (error) {
    const reason = `The folder ${folder} could not be deleted (${messageOf(error)}).`;
    throw new Failure("unavailable", `${reason} Delete it by hand, and remove the user again.`);
  }
}

/** No two texts get the same name, even where the file system ignores case. */
function folderName(text: string): string {
  if (/^[a-z\d_-]{1,100}$/.test(text)) return text;
  const digest = hash("sha256", text, "hex").slice(0, 32);
  return `${text.replace(/[^\w-]/g, "_").slice(0, 64)}.${digest}`;
}
