import { type JsonObject, truncate } from "@toolyard/base";
import type { Env, Settings } from "@toolyard/config";
import { parseArguments, schemaOf, textResult } from "@toolyard/mcp";
import type { Upstreams } from "@toolyard/upstream";
import { z } from "zod";
import type { Ripgrep } from "../files/ripgrep.ts";
import type { Files } from "../files/text-file.ts";
import type { CallPermissions } from "../permissions/call-permissions.ts";
import type { Shell } from "../shell/shell.ts";

/** The most characters in a result, which is about 12,000 tokens. */
export const MAX_OUTPUT = 50_000;

/** What a tool may use. Its `createTool` takes the parts that it needs. */
export interface ToolDependencies {
  files: Files;
  ripgrep: Ripgrep;
  /** Present only when the shell tool is chosen. */
  shell?: Shell;
  upstreams: Upstreams;
  settings: Settings;
  env: Env;
  editFormat: "edit_file" | "diff";
}

interface CallContext {
  permissions: CallPermissions;
  signal: AbortSignal;
  progress(message: string): void;
}

export interface Tool {
  /** The tool's entry in `tools/list`. */
  definition: JsonObject & { name: string };
  /** Whether the tool takes paths, in which case the node also serves `manage_workspace`. */
  takesPaths: boolean;
  /** A sentence for the start-up banner, if the tool sends data off this machine. */
  disclosure?: string;
  run(args: unknown, context: CallContext): Promise<JsonObject>;
}

interface ToolSpec<Shape extends z.ZodRawShape> extends Pick<Tool, "takesPaths" | "disclosure"> {
  name: string;
  description: string;
  effect: keyof typeof ANNOTATIONS;
  input: Shape;
  output?: z.ZodObject;
  /** Resolves with an MCP result, or with a string for a result of one text block. */
  run(args: z.infer<z.ZodObject<Shape>>, context: CallContext): Promise<JsonObject | string>;
}

const ANNOTATIONS = {
  reads: { readOnlyHint: true, openWorldHint: false },
  reads_web: { readOnlyHint: true, openWorldHint: true },
  adds: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  overwrites: { readOnlyHint: false, destructiveHint: true, openWorldHint: false },
  anything: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
};

/** Text that is handed to the system, where a NUL would end it early. */
export const systemString = (max: number): z.ZodString =>
  z
    .string()
    .max(max)
    .refine((text) => !text.includes("\0"), "must not have a NUL character");

export const pathString = systemString(4096)
  .min(1)
  .describe("Absolute, or relative to the first allowed directory.");

export function defineTool<Shape extends z.ZodRawShape>(spec: ToolSpec<Shape>): Tool {
  const { name, description, effect, takesPaths, disclosure, output } = spec;
  const input = z.strictObject(spec.input);
  return {
    definition: {
      name,
      description,
      inputSchema: schemaOf(input),
      ...(output && { outputSchema: schemaOf(output) }),
      annotations: ANNOTATIONS[effect],
    },
    takesPaths,
    disclosure,
    async run(args, context) {
      const result = await spec.run(parseArguments(input, args ?? {}), context);
      return typeof result === "string" ? textResult(result) : result;
    },
  };
}

export function truncateOutput(text: string): string {
  if (text.length <= MAX_OUTPUT) return text;
  return `${truncate(text, MAX_OUTPUT)}\n[Cut at ${MAX_OUTPUT} characters.]`;
}
