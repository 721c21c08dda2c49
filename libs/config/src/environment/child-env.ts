import { type Env, readVariable } from "./env.ts";

const POSIX_NAMES: readonly string[] = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];

/** The same names as the MCP SDK's stdio client passes on. */
const WINDOWS_NAMES: readonly string[] = [
  "APPDATA",
  "COMSPEC",
  "HOMEDRIVE",
  "HOMEPATH",
  "LOCALAPPDATA",
  "PATH",
  "PATHEXT",
  "PROCESSOR_ARCHITECTURE",
  "PROGRAMDATA",
  "PROGRAMFILES",
  "PROGRAMFILES(X86)",
  "PROGRAMW6432",
  "SYSTEMDRIVE",
  "SYSTEMROOT",
  "TEMP",
  "USERNAME",
  "USERPROFILE",
  "WINDIR",
];

export function isInheritedName(name: string): boolean {
  return POSIX_NAMES.includes(name) || WINDOWS_NAMES.includes(name);
}

/** The few variables that a child inherits, with the server's own on top. */
export function childEnv(parent: Env, own: Env, platform = process.platform): Record<string, string> {
  const names = platform === "win32" ? WINDOWS_NAMES : POSIX_NAMES;
  const inherited = names
    .filter((name) => readVariable(own, name, platform) === undefined)
    .map((name) => [name, readVariable(parent, name, platform)]);
  return Object.fromEntries(
    [...inherited, ...Object.entries(own)].filter(([, value]) => value !== undefined),
  );
}
