import { messageOf } from "@toolyard/base";
import { type FileChange, parseFileChange } from "@toolyard/tunnel";
import { structuredPatch } from "diff";
import type { Files } from "./text-file.ts";

const MAX_COMPARED_LENGTH = 2 ** 20;
/** Comparing blocks the node's other calls. */
const COMPARE_MS = 250;

/** Describes what a call would do to the file at this real path. It changes nothing, and never rejects. */
export type Preview = (path: string) => Promise<FileChange | undefined>;

/** `change` turns the file's text into the new text. `kind` is for a file that exists. */
export function previewOf(files: Files, kind: "replace" | "edit", change: (text: string) => string): Preview {
  async function describe(path: string): Promise<FileChange> {
    if (!(await files.checkWritable(path))) return { kind: "create", ...compare("", change("")) };
    const { bom, text } = await files.read(path);
    // An edit keeps the BOM, and a replacement does not.
    return { kind, ...compare(kind === "edit" ? text : bom + text, change(text)) };
  }
  return async (path) =>
    parseFileChange(await describe(path).catch((error) => ({ kind, problem: messageOf(error) })));
}

function compare(before: string, after: string): Pick<FileChange, "diff" | "problem"> {
  const patch =
    before.length <= MAX_COMPARED_LENGTH &&
    structuredPatch("", "", before, after, "", "", { context: 3, timeout: COMPARE_MS });
  if (!patch) return { problem: "The file is too large to compare." };
  const lines = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${rangeOf(oldStart, oldLines)} +${rangeOf(newStart, newLines)} @@`,
    ...lines,
  ]);
  return { diff: lines.join("\n") };
}

/** In a unified diff, an empty range is named by the line before it. */
function rangeOf(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}
