import { declare, prctl } from "./libc.ts";

const PR_SET_NO_NEW_PRIVS = 38;
const PR_CAP_AMBIENT = 47;
const PR_CAP_AMBIENT_CLEAR_ALL = 4;
const CAPABILITY_VERSION_3 = 0x20080522;

/**
 * Root keeps CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE, so that it can
 * use other users' files and start a database as another user. None of them overrides the sandbox.
 */
const ROOT_CAPABILITIES = [0, 1, 3, 4, 5, 6, 7, 10].reduce((mask, bit) => mask | (1 << bit), 0);

/** Drops capabilities for good: with no_new_privs, not even executing a setuid program brings one back. */
export function dropPrivileges(): void {
  prctl(PR_SET_NO_NEW_PRIVS, 1);
  prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL);
  const header = Uint32Array.of(CAPABILITY_VERSION_3, 0);
  // The effective, permitted and inheritable sets of the low 32 capabilities, and then of the high ones.
  const sets = new Uint32Array(6);
  declare("int capget(void *, void *)")(header, sets);
  const kept = process.getuid?.() === 0 ? (sets[1] ?? 0) & ROOT_CAPABILITIES : 0;
  declare("int capset(void *, void *)")(header, Uint32Array.of(kept, kept, 0, 0, 0, 0));
}
