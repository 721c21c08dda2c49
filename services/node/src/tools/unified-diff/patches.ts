import { Failure, messageOf } from "@toolyard/base";
import { applyPatch, parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { dominantLineEnd, withLf } from "../../files/line-ends.ts";

const NO_FILE = "/dev/null";
const MAX_FILES = 50;

export interface FilePatch {
  path: string;
  creates: boolean;
  patch: StructuredPatch;
}

/** Splits a unified diff by file. For a diff of one file, `path` replaces the headers. */
export function parsePatches(diff: string, path: string | undefined): FilePatch[] {
  let patches: StructuredPatch[];
  try {
    patches = parsePatch(withLf(diff));
  } catch (error) {
    throw invalid(`${messageOf(error).slice(0, 200)}. Each @@ header must count its hunk's lines exactly`);
  }
  const deletes = patches.some((patch) => patch.newFileName === NO_FILE);
  if (deletes || /^(?:rename from|deleted file mode) /m.test(diff)) {
    throw invalid("it deletes or renames a file, which this tool does not do");
  }
  if (patches.some(({ hunks }) => hunks.length === 0 || hunks.some((hunk) => Number.isNaN(hunk.oldStart)))) {
    throw invalid('each file needs a hunk, under a header such as "@@ -12,3 +12,4 @@"');
  }
  if (patches.length > (path === undefined ? MAX_FILES : 1)) {
    throw invalid(`it may change up to ${MAX_FILES} files, or one if path is given`);
  }
  return patches.map((patch) => ({
    patch,
    path: path ?? pathOf(patch),
    creates: patch.oldFileName === NO_FILE,
  }));
}

/** Lines match regardless of their line endings, and new lines get the file's line ending. */
export function applyFilePatch(text: string, { path, patch }: FilePatch): string {
  const isCrlf = dominantLineEnd(text) === "\r\n";
  const lineCount = text.split("\n").length;
  const hunks = patch.hunks.map((hunk) => ({
    ...hunk,
    // The library searches for a hunk line by line from here, so a huge number would be slow.
    oldStart: Math.min(hunk.oldStart, lineCount),
    lines: isCrlf ? hunk.lines.map(withCrlf) : hunk.lines,
  }));
  const apply = (some: StructuredPatchHunk[]): string | false =>
    applyPatch(text, { ...patch, hunks: some }, { autoConvertLineEndings: false, compareLine });
  const patched = apply(hunks);
  if (patched !== false) return patched;
  const failing = hunks.findIndex((hunk) => apply([hunk]) === false);
  const fault =
    failing === -1 ? "The hunks overlap or are out of order in" : `Hunk ${failing + 1} does not match`;
  throw new Failure(
    "invalid",
    `${fault} ${path}, so nothing was changed. Read the file, and copy its lines exactly.`,
  );
}

function compareLine(_at: number, line: string | undefined, _operation: string, expected: string): boolean {
  return line === expected || line === `${expected}\r` || `\uFEFF${line}`.replace(/\r$/, "") === expected;
}

function withCrlf(line: string, index: number, lines: string[]): string {
  return line.startsWith("+") && !lines[index + 1]?.startsWith("\\") ? `${line}\r` : line;
}

function pathOf({ oldFileName = "", newFileName }: StructuredPatch): string {
  if (!newFileName || newFileName.length > 4096 || newFileName.includes("\0")) {
    throw invalid('it names no file. Give path, or "--- a/file" and "+++ b/file" headers');
  }
  const hasGitPrefixes =
    newFileName.startsWith("b/") && (oldFileName.startsWith("a/") || oldFileName === NO_FILE);
  return hasGitPrefixes ? newFileName.slice(2) : newFileName;
}

function invalid(why: string): Failure {
  return new Failure("invalid", `The diff cannot be used: ${why}.`);
}
