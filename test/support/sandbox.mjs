import { succeeds } from "./programs.mjs";

const forbidding = (query) => ({
  NODE_OPTIONS: `--import=${new URL(`forbid.mjs?${query}`, import.meta.url)}`,
});

/** Variables for a Toolyard process to which the kernel refuses namespaces, as it does in a container. */
export const WITHOUT_NAMESPACES = forbidding("namespaces");
/** Variables for a Toolyard process to which the kernel offers no sandbox at all. */
export const WITHOUT_SANDBOX = process.platform === "linux" ? forbidding("namespaces&landlock") : {};

export const HAS_NAMESPACES = succeeds(
  "unshare",
  "--map-current-user",
  "--pid",
  "--fork",
  "--mount-proc",
  "true",
);

export const HAS_LANDLOCK =
  process.platform === "linux" &&
  (await import("koffi")).default.load(null).func("long syscall(long, long, long, long)")(444, 0, 0, 1) >= 2;

export const HAS_SANDBOX = HAS_NAMESPACES || HAS_LANDLOCK;

/** The mechanisms that this system has, each with the variables that make Toolyard use it. */
export const MECHANISMS = [
  ...(HAS_NAMESPACES ? [{ mechanism: "namespaces", env: {} }] : []),
  ...(HAS_LANDLOCK ? [{ mechanism: "Landlock", env: WITHOUT_NAMESPACES }] : []),
];
