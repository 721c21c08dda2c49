import { closeSync, fstatSync } from "node:fs";
import { LANDLOCK_ABI } from "../landlock-abi.ts";
import { isNarrow, type Policy } from "../policy/plan.ts";
import { namesIn } from "../policy/real-path.ts";
import { type Grant, grantsOf } from "./landlock-grants.ts";
import { openPath, SystemError, struct64, syscall } from "./libc.ts";

// The constants of linux/landlock.h.
const CREATE_RULESET_VERSION = 1;
const RULE_PATH_BENEATH = 1;
const EXECUTE = 1 << 0;
const WRITE_FILE = 1 << 1;
const READ_FILE = 1 << 2;
const READ_DIR = 1 << 3;
/** Every right up to and including REFER. */
const BASIC_RIGHTS = (1 << 14) - 1;
const TRUNCATE = 1 << 14;
const RESOLVE_UNIX = 1 << 16;
const SCOPE_ABSTRACT_UNIX_SOCKET = 1 << 0;
const SCOPE_SIGNAL = 1 << 1;

const FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | RESOLVE_UNIX;
const RIGHTS: Record<Grant["access"], number> = {
  list: READ_DIR,
  read: READ_DIR | READ_FILE | EXECUTE | RESOLVE_UNIX,
  write: BASIC_RIGHTS | TRUNCATE | RESOLVE_UNIX,
};

/** A narrowed process needs these paths. With namespaces it gets private copies instead. */
const NARROW_GRANTS: Grant[] = [
  { path: "/proc", access: "read" },
  { path: "/dev/shm", access: "write" },
];

export function landlockAbi(): number {
  return syscall("landlock_create_ruleset", null, 0, CREATE_RULESET_VERSION);
}

/** Confines this thread and all that it starts. It can then no longer inspect any other process. */
export function enterLandlock(policy: Policy, abi: number): void {
  const present = landlockAbi();
  if (present < abi) throw new Error(`its version is ${present}, and ${abi} is needed`);
  const narrow = isNarrow(policy);
  const handled =
    BASIC_RIGHTS |
    (abi >= LANDLOCK_ABI.truncate ? TRUNCATE : 0) |
    (narrow && abi >= LANDLOCK_ABI.socketFiles ? RESOLVE_UNIX : 0);
  const scopes = abi >= LANDLOCK_ABI.scopes ? SCOPE_SIGNAL | (narrow ? SCOPE_ABSTRACT_UNIX_SOCKET : 0) : 0;
  const attributes = struct64(handled, 0, scopes);
  const ruleset = syscall("landlock_create_ruleset", attributes, attributes.length, 0);
  for (const { path, access } of [...grantsOf(policy, namesIn), ...(narrow ? NARROW_GRANTS : [])]) {
    addRule(ruleset, path, RIGHTS[access] & handled);
  }
  syscall("landlock_restrict_self", ruleset, 0);
  closeSync(ruleset);
}

function addRule(ruleset: number, path: string, rights: number): void {
  let descriptor: number | undefined;
  try {
    descriptor = openPath(path);
    if (descriptor === undefined) return;
    const stats = fstatSync(descriptor);
    const allowed = stats.isDirectory() ? rights : rights & FILE_RIGHTS;
    // A link needs no rule, because Landlock checks the link's target.
    if (stats.isSymbolicLink() || allowed === 0) return;
    syscall("landlock_add_rule", ruleset, RULE_PATH_BENEATH, struct64(allowed, descriptor), 0);
  } catch (error) {
    // A path without a rule stays closed, so an entry such as a dead network mount need not stop the start.
    if (!(error instanceof SystemError) && !(error instanceof Error && "errno" in error)) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
