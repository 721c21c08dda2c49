import { isExecutable } from "./find-program.ts";
import { isNarrow, type Policy } from "./plan.ts";

/** It is part of util-linux. The PATH is not searched, since a server may be able to write there. */
const UNSHARE = ["/usr/bin/unshare", "/bin/unshare", "/run/current-system/sw/bin/unshare"];

/**
 * Runs its arguments in the new PID namespace. Node cannot do this job: it would stay in memory, and a
 * process with threads cannot enter a user namespace.
 *
 * The outer shell is the process that was spawned. It ends as the program did, by the same signal.
 * The subshell is process 1 of the namespace. It reaps orphans, and its end is the end of the whole tree.
 *
 * The program gets the same pid inside as outside, so that the pids in its logs and lock files are true
 * and no two servers' temporary names collide. /proc is still the outer one here, and tells which pid comes
 * next. If another process takes that pid first, the child asks for another attempt.
 */
const SCRIPT = `
trap : HUP INT TERM
exec 4>&2 2>/dev/null
(
  trap 'again=yes' USR1
  attempts=100 again=yes
  while [ -n "$again" ]; do
    again= attempts=$((attempts - 1))
    last=$(read -r pid rest </proc/self/stat; echo "$pid")
    echo "$last" >/proc/sys/kernel/ns_last_pid || attempts=0
    (
      read -r pid rest </proc/self/stat
      [ "$pid" = $((last + 1)) ] || [ $attempts = 0 ] || { kill -s USR1 1; exit; }
      exec "$@" 2>&4 4>&-
    )
    status=$?
  done
  exit $status
)
status=$?
trap - HUP INT TERM
ulimit -c 0
case $status in 129|13[0-9]|14[0-3]) kill -$((status - 128)) $$; esac
exit $status
`;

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
    ...["--", "/bin/sh", "-c", SCRIPT, "toolyard-sandbox"],
  ];
}
