import assert from "node:assert";
import { stat } from "node:fs/promises";
import { Failure, type JsonObject } from "@toolyard/base";
import { textResult } from "@toolyard/mcp";
import { z } from "zod";
import type { ShellResult } from "../../shell/shell.ts";
import {
  defineTool,
  pathString,
  systemString,
  type Tool,
  type ToolDependencies,
} from "../../toolkit/tool.ts";

const PROGRESS_MS = 200;
const PROGRESS_LENGTH = 2000;

const ShellOutput = z.object({
  stdout: z.string(),
  stderr: z.string(),
  exit_code: z.int(),
  timed_out: z.boolean(),
});

export function createTool({ shell }: ToolDependencies): Tool {
  assert(shell, "The node opens a shell whenever this tool is chosen.");
  return defineTool({
    name: "shell",
    description:
      "Run a bash command with no input, and get its stdout, stderr and exit code. Nothing carries over to the next call, and jobs left in the background are stopped. Long output is cut in the middle. Variables, substitutions and env always need approval, so prefer plain commands.",
    effect: "anything",
    takesPaths: false,
    input: {
      command: systemString(30_000).min(1),
      working_dir: pathString.optional().describe("The default is the first allowed directory."),
      timeout_seconds: z.number().positive().max(86_400).default(120).describe("Then it is killed."),
      env: z
        .record(z.string().regex(/^[A-Za-z_]\w*$/), systemString(30_000))
        .default({})
        .describe("Further environment variables."),
      description: z.string().max(1000).optional().describe("What it is for, for the approver."),
    },
    output: ShellOutput,
    async run(
      { command, working_dir, timeout_seconds, env, description },
      { permissions, signal, progress },
    ) {
      const isScratch = working_dir === undefined && permissions.directories.length === 0;
      const directory = isScratch ? shell.scratch : await permissions.resolvePath(working_dir ?? ".");
      const script = await permissions.authoriseCommand({ command, directory, isScratch, env, description });
      if (!(await stat(directory)).isDirectory())
        throw new Failure("invalid", `${directory} is not a directory.`);

      let unsent = "";
      const reports = setInterval(() => {
        if (unsent !== "") progress(unsent);
        unsent = "";
      }, PROGRESS_MS);
      const onOutput = (text: string): void => {
        unsent = (unsent + text).slice(-PROGRESS_LENGTH).replace(/^[\udc00-\udfff]/, "");
      };
      try {
        const timeoutMs = timeout_seconds * 1000;
        const exit = await shell.run({ command: script, directory, env, timeoutMs, onOutput }, signal);
        return resultOf(exit, timeout_seconds);
      } finally {
        clearInterval(reports);
      }
    },
  });
}

function resultOf({ stdout, stderr, exitCode, timedOut }: ShellResult, seconds: number): JsonObject {
  const lines = [
    stdout,
    stderr && `[stderr]\n${stderr}`,
    timedOut ? `[It timed out after ${seconds} s, and was killed.]` : `[exit code ${exitCode}]`,
  ];
  const text = lines.filter(Boolean).map((part) => part.replace(/\n$/, ""));
  const structuredContent = { stdout, stderr, exit_code: exitCode, timed_out: timedOut };
  return { ...textResult(text.join("\n")), structuredContent, isError: timedOut || exitCode !== 0 };
}
