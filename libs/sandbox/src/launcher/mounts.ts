import { fstatSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { accessAt, isLess } from "../policy/access.ts";
import { isNarrow, type PathRule, type Plan } from "../policy/plan.ts";
import { isWithin, parentsOf, statsOf } from "../policy/real-path.ts";
import { declare } from "./libc.ts";
import { attachTree, cloneTree, makeReadOnly, mountNew, NO_DEVICES, READ_ONLY } from "./mount-calls.ts";

const fchdir = declare("int fchdir(int)");
const chroot = declare("int chroot(const char *)");

const DEVICE_LINKS = {
  fd: "/proc/self/fd",
  stdin: "/proc/self/fd/0",
  stdout: "/proc/self/fd/1",
  stderr: "/proc/self/fd/2",
  ptmx: "pts/ptmx",
};
const KERNEL_SETTINGS = ["/proc/sys", "/proc/sysrq-trigger"];

/**
 * Builds the file tree that the plan describes, and makes it the root.
 *
 * The new tree is mounted on top of "/" and becomes the working directory. Until the chroot at the end,
 * an absolute path is therefore in the old tree, and one that starts with "." is in the new tree.
 */
export function enterNewRoot(plan: Plan): void {
  const rules = plan.paths.filter(({ path }) => !isWithin(path, "/proc"));
  mountRoot(plan);
  if (isNarrow(plan)) mountPrivateFolders();
  const emptied = isNarrow(plan) ? ["."] : [];
  for (const rule of rules.slice(1)) {
    const isInEmptied = accessAt(rules, dirname(rule.path)) === "none";
    if (rule.link) {
      if (isInEmptied) makeLink(rule.link, `.${rule.path}`);
    } else if (rule.access !== "none") {
      bindMount(rule, isInEmptied);
    } else if (hide(rule.path)) {
      emptied.push(`.${rule.path}`);
    }
  }
  mountProc();
  if (accessAt(rules, plan.cwd) === "none") mkdirSync(`.${plan.cwd}`, { recursive: true });
  for (const folder of emptied) makeReadOnly(folder);
  preventRenames(rules);
  chroot(".");
}

function mountRoot({ paths }: Plan): void {
  const access = accessAt(paths, "/");
  const root = access === "none" ? emptyTree() : cloneTree("/", access === "read" ? READ_ONLY : 0);
  if (root === undefined) throw new Error("the root folder cannot be opened");
  attachTree(root, "/");
  fchdir(root);
}

/** A detached tmpfs. It has to be mounted somewhere first, and nothing else uses the old /proc/fs. */
function emptyTree(): number | undefined {
  mountNew("tmpfs", "/proc/fs", "mode=755");
  return cloneTree("/proc/fs");
}

function mountPrivateFolders(): void {
  for (const folder of ["./tmp", "./dev/shm", "./dev/pts", "./proc"]) mkdirSync(folder, { recursive: true });
  mountNew("tmpfs", "./tmp", "mode=1777");
  mountNew("tmpfs", "./dev/shm", "mode=1777");
  mountNew("devpts", "./dev/pts", "newinstance,ptmxmode=0666");
  for (const [name, target] of Object.entries(DEVICE_LINKS)) symlinkSync(target, `./dev/${name}`);
}

function makeLink(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  if (!statsOf(path)) symlinkSync(target, path);
}

function bindMount({ path, access }: PathRule, isInEmptied: boolean): void {
  const tree = cloneTree(path, access === "read" ? READ_ONLY : 0);
  if (tree === undefined) return;
  const target = `.${path}`;
  if (isInEmptied && !statsOf(target)) {
    const isFolder = fstatSync(tree).isDirectory();
    mkdirSync(isFolder ? target : dirname(target), { recursive: true });
    if (!isFolder) writeFileSync(target, "");
  }
  attachTree(tree, target);
}

/** Hides a folder under an empty one, or a file under one that cannot be opened. Returns true for a folder. */
function hide(path: string): boolean {
  const stats = statsOf(`.${path}`);
  if (!stats) return false;
  if (stats.isDirectory()) {
    mountNew("tmpfs", `.${path}`, "mode=755");
    return true;
  }
  const mask = cloneTree("/dev/null", READ_ONLY | NO_DEVICES);
  if (mask === undefined) throw new Error("/dev/null is missing");
  attachTree(mask, `.${path}`);
  return false;
}

/** The new /proc shows only the processes of this PID namespace. */
function mountProc(): void {
  mountNew("proc", "./proc");
  if (process.getuid?.() !== 0) return;
  for (const path of KERNEL_SETTINGS) bindMount({ path, access: "read" }, false);
}

/**
 * Keeps the folders and links that lead to a protected path from being renamed or replaced, which would
 * expose it to the next process. Linux refuses that for whatever is a mount point anywhere in the namespace.
 * These mounts are in the old tree, so files can still be moved in and out of the folders in the new one.
 */
function preventRenames(rules: PathRule[]): void {
  const protectedPaths = rules
    .filter(({ path, access }) => isLess(access, accessAt(rules, dirname(path))))
    .flatMap(({ path, link }) => [...(link ? [path] : []), ...parentsOf(path)])
    .filter((path) => path !== "/" && accessAt(rules, dirname(path)) === "write");
  for (const path of [...new Set(protectedPaths)].sort((one, other) => other.length - one.length)) {
    const tree = cloneTree(path);
    if (tree !== undefined) attachTree(tree, path);
  }
}
