import { realpath } from "node:fs/promises";
import {
  defineTool,
  MAX_OUTPUT,
  pathString,
  systemString,
  type Tool,
  type ToolDependencies,
} from "../../toolkit/tool.ts";

const MAX_FILES = 1000;

export function createTool({ ripgrep }: ToolDependencies): Tool {
  return defineTool({
    name: "glob",
    description: `List the files whose paths match a glob, up to ${MAX_FILES}. Links, .git and ignored folders are skipped.`,
    effect: "reads",
    takesPaths: true,
    input: {
      pattern: systemString(1024)
        .min(1)
        .describe("Such as src/**/*.{ts,tsx}. One with no slash, such as *.md, matches at any depth."),
      path: pathString
        .default(".")
        .describe("The folder to search. The default is the first allowed directory."),
    },
    async run({ pattern, path }, { permissions, signal }) {
      const base = await permissions.authorisePath(path, "read", { pattern });
      const found: string[] = [];
      let length = 0;
      const search = { base, include: pattern, args: ["--files", "--null"] };
      for await (const file of ripgrep.search(search, "\0", signal)) {
        if (!permissions.canShow(await realpath(file).catch(() => ""), base)) continue;
        length += file.length + 1;
        if (found.length === MAX_FILES || length > MAX_OUTPUT) {
          return `${found.join("\n")}\n[Cut after ${found.length} files. Narrow the pattern or the path.]`;
        }
        found.push(file);
      }
      return found.join("\n") || `No file in ${base} matches.`;
    },
  });
}
