import { closeSync, constants, openSync, readSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { namesIn, realPathOf, statsOf } from "../policy/real-path.ts";

/** The first lines of a key in the formats of OpenSSH, PEM, SSH.com and PuTTY. */
const PRIVATE_KEY = /^(?:-+ ?BEGIN [A-Z\d ]*PRIVATE KEY|PuTTY-User-Key-File|SSH PRIVATE KEY FILE)/m;
const CONTROL_PATH = /^\s*ControlPath[\s=]+"?([^\s"]+)/gim;
const HEAD_BYTES = 65_536;

export interface SshFiles {
  folder: string;
  /** The private keys, in the folder or below it. */
  keys: string[];
  /** The folder's own entries that are not keys. */
  others: string[];
  /** What `ssh` itself writes: the known hosts, and the subfolders that `ControlPath` names. */
  written: string[];
}

/** Sorts the contents of `~/.ssh`. A key may have any name, so it is known by its text. */
export function sshFilesOf(home: string): SshFiles {
  const folder = join(home, ".ssh");
  const entries = entriesOf(folder);
  const keys = entries.flatMap(keysAt);
  const others = entries.filter((path) => !keys.includes(path));
  const socketFolders = [...headOf(join(folder, "config")).matchAll(CONTROL_PATH)].map(([, path = ""]) =>
    dirname(normalize(path.replace(/^(?:~|%d|\$\{HOME\})/, () => home))),
  );
  const written = others.filter(
    (path) => path === join(folder, "known_hosts") || socketFolders.includes(path),
  );
  return { folder, keys, others, written };
}

function entriesOf(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}

function keysAt(path: string): string[] {
  if (statsOf(path)?.isDirectory()) return entriesOf(path).flatMap(keysAt);
  return PRIVATE_KEY.test(headOf(path)) ? [path] : [];
}

/** Empty for anything but a regular file that this user can read. */
function headOf(path: string): string {
  const stats = statsOf(realPathOf(path).path);
  if (!stats?.isFile()) return "";
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const head = Buffer.alloc(Math.min(stats.size, HEAD_BYTES));
    return head.toString("utf8", 0, readSync(descriptor, head));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
