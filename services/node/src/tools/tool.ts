import { type JsonObject, truncate } from "@toolyard/base";
import { parseArguments, schemaOf, textResult } from "@toolyard/mcp";
import { z } from "zod";
import type { Permit } from "../permissions/permit.ts";

/** About 12,000 tokens. */
export const MAX_OUTPUT = 50_000;

/** What a tool has for one call. */
interface Visit {
  permit: Permit;
  signal: AbortSignal;
  progress(message: string): void;
}

export interface Tool {
  /** What `tools/list` gives. */
  definition: JsonObject & { name: string };
  /** Whether a grant could be of use to it. */
  takesPaths: boolean;
  run(args: unknown, visit: Visit): Promise<JsonObject>;
}

interface Specification<Shape extends z.ZodRawShape> {
  name: string;
  description: string;
  effect: keyof typeof ANNOTATIONS;
  takesPaths: boolean;
  input: Shape;
  output?: z.ZodObject;
  /** Resolves with the result, or with its one text. */
  run(args: z.infer<z.ZodObject<Shape>>, visit: Visit): Promise<JsonObject | string>;
}

const ANNOTATIONS = {
  reads: { readOnlyHint: true, openWorldHint: false },
  reads_web: { readOnlyHint: true, openWorldHint: true },
  adds: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  overwrites: { readOnlyHint: false, destructiveHint: true, openWorldHint: false },
  anything: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
};

/** Text that is handed to the system, where a NUL would end it early. */
export const systemText = (max: number): z.ZodString =>
  z
    .string()
    .max(max)
    .refine((text) => !text.includes("\0"), "must not have a NUL character");

export const pathText = systemText(4096)
  .min(1)
  .describe("Absolute, or relative to the first allowed directory.");

export function defineTool<Shape extends z.ZodRawShape>(specification: Specification<Shape>): Tool {
  const { name, description, effect, takesPaths, output } = specification;
  const input = z.strictObject(specification.input);
  return {
    definition: {
      name,
      description,
      inputSchema: schemaOf(input),
      ...(output && { outputSchema: schemaOf(output) }),
      annotations: ANNOTATIONS[effect],
    },
    takesPaths,
    async run(args, visit) {
      const result = await specification.run(parseArguments(input, args ?? {}), visit);
      return typeof result === "string" ? textResult(result) : result;
    },
  };
}

export function bounded(text: string): string {
  if (text.length <= MAX_OUTPUT) return text;
  return `${truncate(text, MAX_OUTPUT)}\n[Cut at ${MAX_OUTPUT} characters.]`;
}
