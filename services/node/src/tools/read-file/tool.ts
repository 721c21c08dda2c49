import { Failure, truncate } from "@toolyard/base";
import { z } from "zod";
import { defineTool, MAX_OUTPUT, pathString, type Tool, type ToolDependencies } from "../../toolkit/tool.ts";

export function createTool({ files }: ToolDependencies): Tool {
  return defineTool({
    name: "read_file",
    description: `Read a UTF-8 text file, or a range of its lines. Output stops at ${MAX_OUTPUT} characters, and says where to go on.`,
    effect: "reads",
    takesPaths: true,
    input: {
      path: pathString,
      start_line: z.int().min(1).default(1).describe("The first line to read. Lines count from 1."),
      end_line: z.int().min(1).optional().describe("The last line to read. The default is the file's last."),
    },
    async run({ path, start_line: first, end_line: last = Infinity }, { permissions }) {
      if (last < first) throw new Failure("invalid", "end_line is before start_line.");
      const { text } = await files.read(await permissions.authorisePath(path, "read"));
      return text === "" ? "[The file is empty.]" : excerpt(text.split(/(?<=\n)/), first, last);
    },
  });
}

function excerpt(lines: string[], first: number, last: number): string {
  if (first > lines.length) {
    throw new Failure("invalid", `start_line is ${first}, but the file ends at line ${lines.length}.`);
  }
  let shown = "";
  for (const [index, line] of lines.slice(first - 1, last).entries()) {
    if (shown.length + line.length > MAX_OUTPUT) {
      const next = first + index;
      if (shown)
        return `${shown}[Cut after line ${next - 1} of ${lines.length}. Go on with start_line ${next}.]`;
      return `${truncate(line, MAX_OUTPUT)}\n[Cut within line ${next} of ${lines.length}, which has ${line.length} characters.]`;
    }
    shown += line;
  }
  return shown;
}
