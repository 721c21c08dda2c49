import { dirname } from "node:path";
import { accessAt } from "../policy/access.ts";
import type { AllowedFolders } from "../policy/narrow-paths.ts";
import type { PathRules } from "../policy/path-rules.ts";
import { isWithin, realPathOf, statsOf } from "../policy/real-path.ts";
import type { SshFiles } from "./ssh-files.ts";
import type { UserFiles } from "./user-files.ts";

/**
 * Makes the user's start-up files read-only and hides their keys, except for what the entry lists.
 * Returns the protected paths that may be files, since those can be replaced while the server runs.
 */
export function protectUserFiles(
  paths: PathRules,
  { startUpFiles, startUpFolders, clientFiles }: UserFiles,
  ssh: SshFiles,
  { read, write }: Pick<AllowedFolders, "read" | "write">,
): string[] {
  // Listed paths are compared as they are written, since a server could replace one with a link.
  const outside = (listed: string[], all: string[]): string[] =>
    all.filter((path) => !listed.some((one) => isWithin(path, one)));
  const isSafe = (path: string): boolean => isOrdinary(path, dirname(ssh.folder));
  const before = paths.list();
  const wasWritable = (path: string): boolean => accessAt(before, realPathOf(path).path) === "write";

  const folders = outside(write, [...startUpFolders, ssh.folder]).filter(isSafe);
  const secrets = outside(write, [...clientFiles, ...ssh.keys]).filter(isSafe);
  const sshSettings = ssh.others.filter((path) => statsOf(realPathOf(path).path)?.isFile());
  const files = outside([...write, ...ssh.written], [...startUpFiles, ...sshSettings]).filter(isSafe);
  paths.limit([...folders, ...files, ...secrets], "read");
  // The whole folder is hidden and its other entries shown, so that a key that is made later is hidden too.
  if (outside(read, folders).includes(ssh.folder))
    paths.limit([ssh.folder], "none").allow(ssh.others, "read");
  paths.allow(ssh.written.filter(wasWritable), "write");
  paths.limit(outside(read, secrets), "none");

  // No server can replace what lies in a protected folder, so a link there is the user's own.
  const isInFolder = (path: string): boolean =>
    isBelow(path, folders) && !isBelow(path, [...write, ...ssh.written]);
  paths.allow(read.filter(isInFolder), "read").allow(write.filter(isInFolder).filter(wasWritable), "write");
  return [...files, ...secrets];
}

function isBelow(path: string, folders: string[]): boolean {
  return folders.some((folder) => isWithin(dirname(path), folder));
}

/** A link to /dev/null or to the home folder itself must not close that to the server. */
function isOrdinary(given: string, home: string): boolean {
  const { path } = realPathOf(given);
  const stats = statsOf(path);
  return !stats || stats.isFile() || (stats.isDirectory() && !isWithin(realPathOf(home).path, path));
}
