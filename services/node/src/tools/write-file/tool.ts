import { z } from "zod";
import { previewOf } from "../../files/preview.ts";
import { defineTool, pathString, type Tool, type ToolDependencies } from "../../toolkit/tool.ts";

export function createTool({ files }: ToolDependencies): Tool {
  return defineTool({
    name: "write_file",
    description: "Create a text file and its folders, or replace a file's whole content in one step.",
    effect: "overwrites",
    takesPaths: true,
    input: { path: pathString, content: z.string().describe("The whole of the new content.") },
    async run({ path: given, content }, { permissions }) {
      const preview = previewOf(files, "replace", () => content);
      const path = await permissions.authorisePath(given, "write", { content }, preview);
      await files.serialise(() => files.write(path, content));
      return `Wrote ${Buffer.byteLength(content)} bytes to ${path}.`;
    },
  });
}
