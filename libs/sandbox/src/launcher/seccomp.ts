import koffi from "koffi";
import { prctl, struct64 } from "./libc.ts";
import { seccompFilter } from "./seccomp-filter.ts";

const PR_SET_SECCOMP = 22;
const SECCOMP_MODE_FILTER = 2;

export function enterSeccomp(abi: number, network: boolean): void {
  const filter = seccompFilter({ abi, network, pid: process.pid, parentPid: process.ppid });
  if (!filter) return;
  // The collector may move a Buffer's bytes, so the kernel is given a copy in C's memory.
  const copy = koffi.alloc("uint8_t", filter.length);
  koffi.encode(copy, "uint8_t", filter, filter.length);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, struct64(filter.length / 8, Number(koffi.address(copy))));
}
