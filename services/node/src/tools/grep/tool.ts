import { realpath } from "node:fs/promises";
import { truncate } from "@toolyard/base";
import { z } from "zod";
import { MAX_RECORD } from "../../files/ripgrep.ts";
import {
  defineTool,
  MAX_OUTPUT,
  pathString,
  systemString,
  type Tool,
  type ToolDependencies,
} from "../../toolkit/tool.ts";

const MAX_LINE = 500;
const OUTPUT_ARGS = ["--json", "--crlf", "--max-filesize=64M"];

/** Ripgrep gives `bytes`, in base64, for what is not UTF-8. */
const RipgrepText = z
  .object({ text: z.string().optional(), bytes: z.string().default("") })
  .transform(({ text, bytes }) => text ?? Buffer.from(bytes, "base64").toString());

const LineRecord = z.object({
  type: z.enum(["match", "context"]),
  data: z.object({ path: RipgrepText, lines: RipgrepText, line_number: z.number() }),
});

const RipgrepRecord = z.union([
  LineRecord,
  z.object({ type: z.literal("begin"), data: z.object({ path: RipgrepText }) }),
]);
const OVERLONG = { type: "overlong" } as const;

export function createTool({ ripgrep }: ToolDependencies): Tool {
  return defineTool({
    name: "grep",
    description:
      "Search files with ripgrep. It gives path:line:text for a match and path-line-text around one. Links, .git, ignored folders, binary files and files over 64 MiB are skipped.",
    effect: "reads",
    takesPaths: true,
    input: {
      pattern: systemString(10_000)
        .min(1)
        .describe("A regular expression. Start it with (?i) to ignore case."),
      path: pathString.default(".").describe("A file or folder. The default is the first allowed directory."),
      include: systemString(1024)
        .optional()
        .describe("Search only files that match this glob, such as *.{ts,tsx}."),
      exclude: systemString(1024).optional().describe("Skip files and folders that match this glob."),
      context_lines: z.int().min(0).max(50).default(0).describe("Lines to show before and after each match."),
      max_results: z.int().min(1).max(5000).default(100).describe("The most matches to show."),
    },
    async run({ pattern, path, include, exclude, context_lines, max_results }, { permissions, signal }) {
      const base = await permissions.authorisePath(path, "read", { pattern });
      const args = [...OUTPUT_ARGS, `--context=${context_lines}`, `--regexp=${pattern}`];
      let shown = "";
      let matches = 0;
      let file = { path: "", isShown: false };
      for await (const printed of ripgrep.search({ base, include, exclude, args }, "\n", signal)) {
        const record =
          printed.length < MAX_RECORD ? RipgrepRecord.safeParse(JSON.parse(printed)).data : OVERLONG;
        if (record?.type === "begin") {
          const { path: name } = record.data;
          file = { path: name, isShown: permissions.canShow(await realpath(name).catch(() => ""), base) };
        }
        if (!record || record.type === "begin" || !file.isShown) continue;
        const text =
          record.type === "overlong" ? `${file.path}: [A line is too long to show.]\n` : format(record);
        const isMatch = record.type !== "context";
        if ((isMatch && matches === max_results) || shown.length + text.length > MAX_OUTPUT) {
          return `${shown}[Cut after ${matches} matches. Narrow the search, or raise max_results.]`;
        }
        if (isMatch) matches++;
        shown += text;
      }
      return shown || `Nothing in ${base} matches.`;
    },
  });
}

function format({ type, data }: z.infer<typeof LineRecord>): string {
  const text = data.lines.replace(/\r?\n$/, "");
  const shown = text.length > MAX_LINE ? `${truncate(text, MAX_LINE)} [line cut]` : text;
  return `${[data.path, data.line_number, shown].join(type === "match" ? ":" : "-")}\n`;
}
