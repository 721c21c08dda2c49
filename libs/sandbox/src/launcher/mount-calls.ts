import { closeSync } from "node:fs";
import { AT_FDCWD, declare, openPath, struct64, syscall } from "./libc.ts";

const AT_EMPTY_PATH = 0x1000;
const AT_RECURSIVE = 0x8000;
const OPEN_TREE_CLONE = 1;
const OPEN_TREE_CLOEXEC = 0o2000000;
const MOVE_MOUNT_F_EMPTY_PATH = 4;
const MS_NOSUID = 2;

/** The `MOUNT_ATTR_` flags. */
export const READ_ONLY = 1;
export const NO_DEVICES = 4;

const mount = declare("int mount(const char *, const char *, const char *, unsigned long, const char *)");

/** Mounts a new file system, such as a tmpfs. */
export function mountNew(type: string, target: string, options = ""): void {
  mount(type, target, type, MS_NOSUID, options);
}

/** A detached copy of the mounts at a path and below it, or undefined if the path is not there. */
export function cloneTree(path: string, attributes = 0): number | undefined {
  const source = openPath(path);
  if (source === undefined) return undefined;
  const everything = AT_EMPTY_PATH | AT_RECURSIVE;
  const tree = syscall("open_tree", source, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | everything);
  closeSync(source);
  if (attributes) syscall("mount_setattr", tree, "", everything, struct64(attributes, 0, 0, 0), 32);
  return tree;
}

export function attachTree(tree: number, target: string): void {
  syscall("move_mount", tree, "", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH);
}

/** Makes one mount read-only. The mounts below the target keep their access. */
export function makeReadOnly(target: string): void {
  syscall("mount_setattr", AT_FDCWD, target, 0, struct64(READ_ONLY, 0, 0, 0), 32);
}
