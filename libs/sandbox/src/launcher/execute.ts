import { readlinkSync } from "node:fs";
import { constants } from "node:os";
import { declare } from "./libc.ts";

const F_SETFD = 2;
const SIG_DFL = 0;
const SIG_SETMASK = 2;
const WATCHDOG_DESCRIPTOR = 3;

/** Node marks the descriptors that it inherited to be closed on exec. The program needs them. */
export function keepDescriptors(): void {
  const fcntl = declare("int fcntl(int, int, int)");
  // If the parent passed no file as descriptor 3, that number is one of Node's own pipes or event loops.
  const isPassed = readlinkSync(`/proc/self/fd/${WATCHDOG_DESCRIPTOR}`).startsWith("/");
  for (const descriptor of [0, 1, 2, ...(isPassed ? [WATCHDOG_DESCRIPTOR] : [])])
    fcntl(descriptor, F_SETFD, 0);
}

/** Replaces this process with the program, which starts with the signal handling of any new process. */
export function execute(program: string, argv: string[], environ: string[]): void {
  const signal = declare("intptr_t signal(int, intptr_t)");
  for (const ignored of [constants.signals.SIGPIPE, constants.signals.SIGXFSZ]) signal(ignored, SIG_DFL);
  declare("int sigprocmask(int, void *, void *)")(SIG_SETMASK, Buffer.alloc(128), null);
  // Unlike execve, it runs a script that has no "#!" line, as spawning does.
  const execvpe = declare("int execvpe(const char *, const char **, const char **)");
  execvpe(program, [...argv, null], [...environ, null]);
}
