import { PathRules } from "./path-rules.ts";
import { isWithin, realPathOf, statsOf } from "./real-path.ts";

export const SYSTEM_FOLDERS = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/etc",
  "/opt",
  "/nix/store",
];

/** Runtimes read these to learn how many cores and how much memory they have. */
const HARDWARE = ["/sys/devices/system", "/sys/fs/cgroup"];
const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);
/** On many systems it is a link to a file under /run. */
const RESOLVER = "/etc/resolv.conf";

export interface AllowedFolders {
  read: string[];
  write: string[];
  network: boolean;
}

/** Allows only the given paths and the system's own. */
export function narrowPaths({ read, write, network }: AllowedFolders): PathRules {
  const writable = write.map((path) => realPathOf(path).path);
  // A process could have put a link in a writable folder, so as to be given the link's target next time.
  const isSafe = (given: string): boolean => {
    const { path, links } = realPathOf(given);
    const isPlanted = links.some((link) => writable.some((folder) => isWithin(link.path, folder)));
    return !isPlanted && statsOf(path) !== undefined;
  };
  const system = [...SYSTEM_FOLDERS, ...HARDWARE, ...(network ? [RESOLVER] : [])];
  return new PathRules("none")
    .allow([...system, ...read].filter(isSafe), "read")
    .allow([...DEVICES, ...write].filter(isSafe), "write");
}
