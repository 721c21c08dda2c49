import { isExecutable } from "./find-program.ts";
import { isNarrow, type Policy } from "./policy/plan.ts";

/** `unshare` is part of util-linux. The PATH is not searched, since a server may be able to write there. */
const UNSHARE = ["/usr/bin/unshare", "/bin/unshare", "/run/current-system/sw/bin/unshare"];

/** The name under which the shells below appear in the process list. */
export const SHELL_NAME = "toolyard-sandbox";
/** Makes the outer shell hide the files in `MASKED_FILES` again. Any other process ignores this signal. */
export const MASK_SIGNAL = "SIGURG";
/** A variable with one path in each line. */
export const MASKED_FILES = "TOOLYARD_SANDBOX_COVERED";
/** The same, for the files that the signal makes read-only again. */
export const READ_ONLY_FILES = "TOOLYARD_SANDBOX_READ_ONLY";

/**
 * Process 1 of the namespace. It reaps orphans, and its end is the end of the whole tree.
 *
 * The program gets the same pid inside as outside, so that the pids in its logs and lock files are true
 * and no two servers' temporary names collide. /proc is still the outer one here, and tells which pid comes
 * next. If another process takes that pid first, the child asks for another attempt.
 */
const INIT = `
attempts=100 again=yes
while [ -n "$again" ]; do
  attempts=$((attempts - 1))
  last=$(read -r pid rest </proc/self/stat; echo "$pid")
  echo "$last" >/proc/sys/kernel/ns_last_pid || attempts=0
  again=$(
    read -r pid rest </proc/self/stat
    [ "$pid" = $((last + 1)) ] || [ $attempts = 0 ] || { echo yes; exit; }
    exec "$@" <&4 >&5 2>&6 4<&- 5>&- 6>&-
  )
  status=$?
done
exit $status
`;

/**
 * The process that is spawned. It runs its arguments in the new PID namespace, and ends as the program did,
 * by the same signal. Node cannot do this job: it would stay in memory, and a process with threads cannot
 * enter a user namespace. To this shell, "/.." is the root that the launcher mounts for the program.
 *
 * In a user namespace a mount may not drop a flag of its source, so a cover is given them all. A file is
 * opened once and mounted on itself, or the program could swap it for a link and be shown a hidden file.
 */
const SCRIPT = `
exec 4<&0 5>&1 6>&2 >/dev/null 2>&1
(${INIT}) &
init=$!
trap '' HUP INT TERM
exec <&- 4<&- 5>&- 6>&-
flags=ro,nosuid,nodev,noexec opened=/proc/self/fd/0
cover() { command -p mount --no-mtab --no-canonicalize "$@"; }
mask() {
  set -f
  IFS='
'
  for file in $${MASKED_FILES}; do
    [ ! -f "/..$file" ] || cover --bind -o $flags /dev/null "/..$file"
  done
  for file in $${READ_ONLY_FILES}; do
    [ ! -f "/..$file" ] || [ ! -w "/..$file" ] || (
      [ -f $opened ] && cover --bind $opened $opened && cover -o remount,bind,$flags none "/..$file"
    ) <"/..$file"
  done
}
trap 'woken=yes; mask' URG
woken=yes
while [ -n "$woken" ]; do
  woken=
  wait $init
  status=$?
done
trap - HUP INT TERM
ulimit -c 0
case $status in 129|13[0-9]|14[0-3]) kill -$((status - 128)) $$; esac
exit $status
`;

/** The script travels in a variable, which keeps it out of the process list. */
export const UNSHARE_ENV = { TOOLYARD_SANDBOX_SCRIPT: SCRIPT };

export function findUnshare(): string | undefined {
  return UNSHARE.find(isExecutable);
}

/** The arguments of `unshare`, up to the command. Root with its capabilities needs no user namespace. */
export function unshareArgs(policy: Policy, needsUserNamespace: boolean): string[] {
  return [
    ...(needsUserNamespace ? ["--user", "--map-current-user", "--keep-caps"] : []),
    ...["--mount", "--propagation", "slave", "--pid"],
    ...(isNarrow(policy) ? ["--ipc"] : []),
    ...(policy.network ? [] : ["--net"]),
    ...["--", "/bin/sh", "-c", 'eval "$TOOLYARD_SANDBOX_SCRIPT"', SHELL_NAME],
  ];
}
