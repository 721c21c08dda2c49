import { expand, Failure, isObject, type JsonObject, rounded } from "@toolyard/base";
import { z } from "zod";

/** Checks the arguments of one of Toolyard's own tools. */
export function parseArguments<Schema extends z.ZodType>(schema: Schema, given: unknown): z.infer<Schema> {
  const { data, error } = schema.safeParse(normalize(expand(given)));
  if (error) throw new Failure("invalid", `The arguments are not valid.\n${z.prettifyError(error)}`);
  return data;
}

/** Converts to JSON Schema without `$schema`, since some clients' validators do not know the dialect. */
export function schemaOf(schema: z.ZodType): JsonObject {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return rest;
}

/** Models often send null for what they mean to leave out, and some clients write 5 as `5.0`. */
function normalize(args: unknown): unknown {
  if (!isObject(args)) return args;
  const given = Object.entries(args).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([key, value]) => [key, rounded(value)]));
}
