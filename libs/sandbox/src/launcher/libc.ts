import { getSystemErrorMap } from "node:util";
import koffi from "koffi";

/** The C library that Node itself uses, be it glibc or musl. */
const libc = koffi.load(null);

/** Calls from 424 up have the same number on every processor. */
const SYSCALLS = {
  open_tree: 428,
  move_mount: 429,
  openat2: 437,
  mount_setattr: 442,
  landlock_create_ruleset: 444,
  landlock_add_rule: 445,
  landlock_restrict_self: 446,
} as const;

export const AT_FDCWD = -100;
const O_NOFOLLOW = process.arch === "arm64" ? 0o100000 : 0o400000;
const O_CLOEXEC = 0o2000000;
const O_PATH = 0o10000000;
const RESOLVE_NO_SYMLINKS = 4;

type Argument = number | string | Buffer | null;

export class SystemError extends Error {
  readonly code: string;

  constructor(operation: string, errno: number) {
    const [code, text] = getSystemErrorMap().get(-errno) ?? [`errno ${errno}`, `error ${errno}`];
    super(`${operation}: ${text}`);
    this.code = code;
  }
}

/** Declares a C function, which then throws where it would return -1. */
export function declare(prototype: string): (...args: unknown[]) => number {
  const call = libc.func(prototype);
  const name = /(\w+)\(/.exec(prototype)?.[1] ?? prototype;
  return (...args) => checked(name, call(...args));
}

const rawSyscall = libc.func("long syscall(long number, ...)");
const rawPrctl = libc.func("int prctl(int option, ...)");

export function syscall(name: keyof typeof SYSCALLS, ...args: Argument[]): number {
  return checked(name, rawSyscall(SYSCALLS[name], ...args.flatMap(withCType)));
}

export function prctl(option: number, first: Argument, second: Argument = 0): number {
  return checked("prctl", rawPrctl(option, ...[first, second, 0, 0].flatMap(withCType)));
}

/** A C struct whose fields are all 64 bits wide. */
export function struct64(...fields: number[]): Buffer {
  return Buffer.from(BigUint64Array.from(fields, (field) => BigInt(field)).buffer);
}

/**
 * Opens a real path for use in a rule or a mount, or returns undefined if it is not there. No link is
 * followed, since a running server could have swapped a folder for one.
 */
export function openPath(path: string): number | undefined {
  const how = struct64(O_PATH | O_NOFOLLOW | O_CLOEXEC, 0, RESOLVE_NO_SYMLINKS);
  try {
    return syscall("openat2", AT_FDCWD, path, how, how.length);
  } catch (error) {
    if (error instanceof SystemError && ["ENOENT", "ENOTDIR", "EACCES"].includes(error.code))
      return undefined;
    throw error;
  }
}

function withCType(value: Argument): unknown[] {
  if (typeof value === "number") return ["long", value];
  return [typeof value === "string" ? "const char *" : "void *", value];
}

function checked(operation: string, result: number): number {
  if (result === -1) throw new SystemError(operation, koffi.errno());
  return result;
}
