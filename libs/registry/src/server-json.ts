import { z } from "zod";

// The parts of the registry's API that are used, from version 2025-12-01 of its OpenAPI description.

const text = z.string().max(1000);

/** Text that is shown to a person: one line, with no invisible or control character. */
const displayText = z.string().transform((raw) =>
  raw
    .slice(0, 300)
    .replace(/[\s\p{C}]+/gu, " ")
    .trim(),
);

/** Registries written in Go send null for an empty list. */
function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z
    .array(item)
    .max(200)
    .nullish()
    .transform((items) => items ?? []);
}

const plainInput = z.object({
  description: displayText.nullish(),
  isRequired: z.boolean().nullish(),
  isSecret: z.boolean().nullish(),
  format: text.nullish(),
  value: text.nullish(),
  default: text.nullish(),
});

const variables = z.record(z.string(), plainInput).nullish();
const input = plainInput.extend({ variables });
const namedInput = input.extend({ name: text });

const typedArgument = z.discriminatedUnion("type", [
  input.extend({ type: z.literal("positional"), valueHint: text.nullish() }),
  namedInput.extend({ type: z.literal("named") }),
]);

/** The registry has accepted arguments whose type is empty. */
const argument = z.preprocess((raw) => {
  const { type, name } = Object(raw);
  return type ? raw : { ...Object(raw), type: name ? "named" : "positional" };
}, typedArgument);

export const packageSchema = z.object({
  registryType: displayText,
  registryBaseUrl: text.nullish(),
  identifier: z.string().max(400),
  version: z.string().max(255).nullish(),
  transport: z.object({ type: z.string() }),
  runtimeArguments: listOf(argument),
  packageArguments: listOf(argument),
  environmentVariables: listOf(namedInput),
});

export const remoteSchema = z.object({
  type: z.enum(["streamable-http", "sse"]),
  url: text,
  headers: listOf(namedInput),
  variables,
});

/** Packages and remotes are parsed one by one, so that an odd one does not hide the others. */
export const listingSchema = z.object({
  server: z.object({
    name: z
      .string()
      .max(200)
      .regex(/^[a-zA-Z\d][a-zA-Z\d.-]*\/[\w.-]+$/),
    description: displayText.catch(""),
    packages: listOf(z.unknown()).catch([]),
    remotes: listOf(z.unknown()).catch([]),
  }),
  _meta: z
    .object({
      "io.modelcontextprotocol.registry/official": z
        .object({ status: z.string().nullish(), isLatest: z.boolean().nullish() })
        .nullish(),
    })
    .nullish(),
});

export const pageSchema = z.object({
  servers: z.array(z.unknown()).nullable(),
  metadata: z.object({ nextCursor: z.string().max(2000).nullish() }).nullish(),
});

export type Input = z.infer<typeof input>;
export type NamedInput = z.infer<typeof namedInput>;
export type Argument = z.infer<typeof argument>;
export type Package = z.infer<typeof packageSchema>;
export type Remote = z.infer<typeof remoteSchema>;
export type Listing = z.infer<typeof listingSchema>;
