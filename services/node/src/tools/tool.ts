import { Failure, isObject, type JsonObject } from "@toolyard/protocol";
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
      const { data, error } = input.safeParse(withoutNulls(args ?? {}));
      if (error) throw new Failure("invalid", `The arguments are not valid.\n${z.prettifyError(error)}`);
      const result = await specification.run(data, visit);
      return typeof result === "string" ? textResult(result) : result;
    },
  };
}

export function textResult(text: string): JsonObject {
  return { content: [{ type: "text", text }] };
}

/** The start of a text, ending on a whole character. */
export function startOf(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

export function bounded(text: string): string {
  if (text.length <= MAX_OUTPUT) return text;
  return `${startOf(text, MAX_OUTPUT)}\n[Cut at ${MAX_OUTPUT} characters.]`;
}

/** With no dialect named, which some clients' validators would not know. */
function schemaOf(schema: z.ZodObject): JsonObject {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return rest;
}

/** Models often send null for what they mean to leave out. */
function withoutNulls(args: unknown): unknown {
  return isObject(args)
    ? Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null))
    : args;
}
