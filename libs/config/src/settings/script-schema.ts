import { z } from "zod";
import { SECTION, seconds, wholeNumber, yamlFlag } from "../schema/fields.ts";

export const MAX_SCRIPT_LENGTH = 100_000;
export const SCRIPT_NAME = /^[A-Za-z][\w-]{0,47}$/;
export const SCRIPT_NAME_RULE = "must start with a letter, and have at most 48 letters, digits, _ or -";

export const savedScriptSchema = z.strictObject(
  {
    description: z
      .string("must be text that says what the script does")
      .trim()
      .min(1, "must say what the script does")
      .max(2000, "must have at most 2000 characters")
      .describe("What the tool does, for the model that chooses it."),
    input_schema: z
      .looseObject(
        { type: z.literal("object", 'must be "object"').default("object") },
        "must be a JSON Schema, such as { properties: { repo: { type: string } } }",
      )
      .prefault({})
      .describe("The JSON Schema of the tool's arguments, which the code reads from args."),
    code: z
      .string("must be the script, as text")
      .min(1, "must not be empty")
      .max(MAX_SCRIPT_LENGTH, `must have at most ${MAX_SCRIPT_LENGTH} characters`)
      .describe("The body of an async JavaScript function."),
    read_only: yamlFlag
      .default(false)
      .describe("Marks the tool as read-only, and lets it call only tools that are."),
  },
  {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `has no key "${issue.keys[0]}"; the keys are description, input_schema, code and read_only`
        : SECTION,
  },
);

export type SavedScript = z.infer<typeof savedScriptSchema>;

const scriptLimits = z.object(
  {
    timeout: seconds.default(300).describe("Seconds that a script may take, waits for approval aside."),
    cpu_time: seconds.default(5).describe("Seconds that a script's own code may run."),
    memory: wholeNumber(16, 1024).default(128).describe("MiB that a script may use."),
    calls: wholeNumber(1, 100_000).default(250).describe("Calls that a script may make."),
  },
  SECTION,
);

export type ScriptLimits = z.infer<typeof scriptLimits>;

export const scriptSections = {
  scripts: z
    .record(z.string().regex(SCRIPT_NAME), savedScriptSchema, {
      error: (issue) => (issue.code === "invalid_key" ? SCRIPT_NAME_RULE : SECTION),
    })
    .default({})
    .describe("Scripts that are offered as tools of the server named scripts."),
  script_limits: scriptLimits.prefault({}).describe("What one run of a script may use."),
};
