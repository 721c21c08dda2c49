import { readdirSync } from "node:fs";
import { statsOf } from "./real-path.ts";

/** The disks' device files, through which root or the `disk` group could read any hidden file. */
export function readableDisks(): string[] {
  const groups = process.getgroups?.() ?? [];
  return readdirSync("/dev", { withFileTypes: true })
    .filter((entry) => entry.isBlockDevice())
    .map(({ name }) => `/dev/${name}`)
    .filter((path) => process.getuid?.() === 0 || groups.includes(statsOf(path)?.gid ?? -1));
}

/** Root needs no capability to change the kernel's settings here. */
export function writableKernelSettings(): string[] {
  return process.getuid?.() === 0 ? ["/proc", "/sys"] : [];
}
