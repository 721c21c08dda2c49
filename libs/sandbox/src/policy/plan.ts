export type Access = "none" | "read" | "write";

/** The access to a real path and all below it. The rule with the longest path wins. */
export interface PathRule {
  path: string;
  access: Access;
  /** The path is a symbolic link with this target, and the rule keeps that link as it is. */
  link?: string;
}

/** What a sandboxed process may do. */
export interface Policy {
  /** Parents come before their children, so the first is the rule for "/". */
  paths: PathRule[];
  network: boolean;
  /** Hidden folders whose file names are secret too. Landlock then cannot let their parents be listed. */
  unlisted: string[];
}

export type Mechanism = { kind: "namespaces" } | { kind: "landlock"; abi: number };

/** The launcher's instructions. */
export interface Plan extends Policy {
  mechanism: Mechanism;
  cwd: string;
  /** The file to execute. Without one, the launcher ends once it has confined itself. */
  program?: string;
}

/** Whether the process sees only the paths that are listed. */
export function isNarrow({ paths }: Pick<Policy, "paths">): boolean {
  return paths[0]?.access === "none";
}
