import { objectOf } from "@toolyard/base";

const MAX_DIFF_LENGTH = 65_536;
const MAX_PROBLEM_LENGTH = 500;

export const FILE_CHANGE_KINDS = ["create", "replace", "edit"] as const;

/** What a call would do to a file. It quotes the file, so it is only for those who may decide the call. */
export interface FileChange {
  kind: (typeof FILE_CHANGE_KINDS)[number];
  /** The hunks of a unified diff. It is never cut short, and is empty if the file would stay the same. */
  diff?: string;
  /** Why there is no diff. */
  problem?: string;
}

/** Reads a node's description of a change, and applies the bounds to it. */
export function parseFileChange(value: unknown): FileChange | undefined {
  const { kind: given, diff, problem } = objectOf(value);
  const kind = FILE_CHANGE_KINDS.find((known) => known === given);
  if (!kind) return undefined;
  if (typeof diff !== "string")
    return { kind, problem: typeof problem === "string" ? problem.slice(0, MAX_PROBLEM_LENGTH) : undefined };
  if (diff.length <= MAX_DIFF_LENGTH) return { kind, diff };
  return { kind, problem: `The diff has over ${MAX_DIFF_LENGTH} characters.` };
}
