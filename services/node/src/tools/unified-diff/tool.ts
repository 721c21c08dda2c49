import { Failure } from "@toolyard/base";
import { formatPatch } from "diff";
import { z } from "zod";
import { previewOf } from "../../files/preview.ts";
import type { TextFile } from "../../files/text-file.ts";
import { defineTool, pathString, type Tool, type ToolDependencies } from "../../toolkit/tool.ts";
import { applyFilePatch, type FilePatch, parsePatches } from "./patches.ts";

export function createTool({ files }: ToolDependencies): Tool {
  /** Nothing is written until every hunk is known to fit. */
  async function apply(patches: FilePatch[]): Promise<string> {
    const patched = new Map<string, TextFile>();
    for (const patch of patches) {
      const { path, creates } = patch;
      if ((await files.checkWritable(path)) && creates) {
        throw new Failure("conflict", `The diff creates ${path}, which exists. Nothing was changed.`);
      }
      const { bom, text } = patched.get(path) ?? (creates ? { bom: "", text: "" } : await files.read(path));
      const changed = applyFilePatch(text, patch);
      // Git shows the BOM as part of the first line.
      patched.set(path, { bom, text: bom && changed.startsWith(bom) ? changed.slice(1) : changed });
    }
    const written: string[] = [];
    for (const [path, { bom, text }] of patched) {
      await files.write(path, bom + text).catch((error) => {
        if (written.length === 0) throw error;
        throw new Failure(
          "conflict",
          `Patched only ${written.join(", ")}. Writing ${path} failed: ${error.code ?? error.message}`,
        );
      });
      written.push(path);
    }
    return `Patched ${written.join(", ")}.`;
  }

  return defineTool({
    name: "unified_diff",
    description:
      "Change or create text files with a unified diff, as git diff prints one. If any hunk does not match, nothing is changed. Line endings and modes are kept.",
    effect: "overwrites",
    takesPaths: true,
    input: {
      diff: z.string().min(1).describe("Hunks under @@ headers. To create a file, start from --- /dev/null."),
      path: pathString.optional().describe("The file to change, in place of the diff's --- and +++ headers."),
    },
    async run({ diff, path }, { permissions }) {
      const allowed: FilePatch[] = [];
      for (const patch of parsePatches(diff, path)) {
        // formatPatch changes the line numbers in what it is given.
        const details = { diff: formatPatch(structuredClone(patch.patch)) };
        const preview = previewOf(files, "edit", (text) => applyFilePatch(text, patch));
        allowed.push({
          ...patch,
          path: await permissions.authorisePath(patch.path, "write", details, preview),
        });
      }
      // One file's path may have changed while a later one awaited approval.
      for (const patch of allowed) await permissions.checkUnmoved(patch.path);
      return files.serialise(apply, allowed);
    },
  });
}
