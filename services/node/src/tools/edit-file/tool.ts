import { z } from "zod";
import { previewOf } from "../../files/preview.ts";
import { defineTool, pathString, type Tool, type ToolDependencies } from "../../toolkit/tool.ts";
import { replaceOnce } from "./replace.ts";

export function createTool({ files }: ToolDependencies): Tool {
  return defineTool({
    name: "edit_file",
    description: "Replace one piece of a text file. Its line endings and mode are kept.",
    effect: "overwrites",
    takesPaths: true,
    input: {
      path: pathString,
      old_text: z.string().min(1).describe("The exact text to replace. It must be in the file only once."),
      new_text: z.string().describe("What to put in its place."),
    },
    async run({ path: given, old_text, new_text }, { permissions }) {
      const preview = previewOf(files, "edit", (text) => replaceOnce(text, old_text, new_text).text);
      const path = await permissions.authorisePath(given, "write", { old_text, new_text }, preview);
      return files.serialise(async () => {
        const { bom, text } = await files.read(path);
        const edited = replaceOnce(text, old_text, new_text);
        await files.write(path, bom + edited.text);
        return `Edited ${path} at line ${edited.line}.`;
      });
    },
  });
}
